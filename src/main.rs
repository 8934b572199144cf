//! The `clinch` command.

fn main() -> std::process::ExitCode {
    clinch::cli::main()
}
