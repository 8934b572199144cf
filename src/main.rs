//! The `clinch` command.

/// A run is short and touches much fresh memory. This allocator takes it in huge pages, which spares most page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    clinch::cli::main()
}
