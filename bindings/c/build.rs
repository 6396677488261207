//! Gives the shared library a name of its own, so that a program does not record the path that it was linked from.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux") => println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libswathe_c.so"),
        Ok("macos") => {
            println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libswathe_c.dylib")
        }
        _ => {}
    }
}
