fn main() -> std::process::ExitCode {
    tf_assemble::run(std::env::args_os())
}
