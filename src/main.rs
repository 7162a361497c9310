/// A check is mostly small allocations, at which glibc is slow and musl slower.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tf_assemble::run(std::env::args_os())
}
