//! What the tests need of the machine.

#![allow(dead_code, reason = "each test program uses a part")]

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use swathe_view::{Error, Viewer};

/// Says that a test is skipped, past the harness's capture. With `SWATHE_TEST_ALL` set, it fails.
fn skip(reason: &str) {
    assert!(std::env::var_os("SWATHE_TEST_ALL").is_none(), "{reason}");
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    _ = writeln!(std::io::stderr(), "skipped {test}: {reason}");
}

pub fn has_adapter() -> bool {
    match Viewer::new().size(1, 1).picture(&mut swathe::World::new()) {
        Err(error @ Error::NoAdapter(_)) => {
            skip(&format!("{error}; Debian's mesa-vulkan-drivers has one"))
        }
        other => return other.map(|_| true).unwrap(),
    }
    false
}

/// A process that ends with the test.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

#[track_caller]
pub fn wait_for(what: &str, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(30));
    }
}

/// An X server of the test's own, with no window manager, so a window is at the top left.
pub struct Display {
    _server: Running,
    pub name: String,
    folder: tempfile::TempDir,
}

impl Display {
    pub fn start() -> Option<Self> {
        let folder = tempfile::tempdir().unwrap();
        let mut server = Command::new("Xvfb");
        server
            .args("-displayfd 1 -nolisten tcp -noreset -screen 0 1000x800x24 -fbdir".split(' '))
            .arg(folder.path());
        let server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map(Running);
        let (Ok(mut server), Ok(_)) = (server, Command::new("xdotool").arg("version").output())
        else {
            skip("it needs Xvfb and xdotool, to drive a real window");
            return None;
        };
        let number =
            BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        has_adapter().then(|| Self { _server: server, name: format!(":{number}"), folder })
    }

    /// Starts a program, and returns it and its window once that has the keyboard.
    pub fn open(&self, program: &mut Command) -> (Running, String) {
        program
            .env("DISPLAY", &self.name)
            .env_remove("WAYLAND_DISPLAY")
            .env_remove("WAYLAND_SOCKET");
        self.xdotool("mousemove 999 799");
        let (mut running, mut window) =
            (Running(program.stdout(Stdio::piped()).spawn().unwrap()), String::new());
        wait_for("a window", || {
            assert_eq!(running.0.try_wait().unwrap(), None);
            window = self.xdotool("search --onlyvisible --name Swathe");
            !window.is_empty()
        });
        self.xdotool(&format!("windowfocus --sync {window}"));
        (running, window)
    }

    pub fn xdotool(&self, arguments: &str) -> String {
        let output = Command::new("xdotool")
            .args(arguments.split(' '))
            .env("DISPLAY", &self.name)
            .output()
            .unwrap();
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// The screen's rows of red, green and blue.
    pub fn screen(&self) -> Vec<Vec<[u8; 3]>> {
        let dump = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let rows = dump[dump.len() - 1000 * 800 * 4..].chunks(1000 * 4);
        rows.map(|row| row.chunks(4).map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect())
            .collect()
    }
}
