fn main() -> std::process::ExitCode {
    cartouche::cli::main()
}
