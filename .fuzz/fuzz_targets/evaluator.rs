#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| tf_assemble::fuzz::evaluator(data));
