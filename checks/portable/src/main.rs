//! Prints the hashes.

fn main() -> swathe_sim::Result {
    let hashes = (0..5).map(|scene| Ok(format!("{:016x}", portable::hash(scene)?)));
    println!("{}", hashes.collect::<swathe_sim::Result<Vec<_>>>()?.join(" "));
    Ok(())
}
