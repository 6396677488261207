//! Prints the hashes.

fn main() -> swathe_sim::Result {
    println!("{:016x} {:016x}", portable::hash(0)?, portable::hash(1)?);
    Ok(())
}
