//! Ctrl-C, and the polite kill of a job scheduler. The first asks a run to end in order, and the second ends it at once.

use std::ffi::c_int;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{SigId, flag, low_level};

const SIGNALS: [c_int; 2] = [SIGINT, SIGTERM];

#[derive(Clone, Default)]
pub struct Interrupt {
    /// The latest signal, or 0.
    signal: Arc<AtomicUsize>,
    /// The actions by which a second one kills.
    kills: Arc<Mutex<Vec<SigId>>>,
}

impl Interrupt {
    /// Until this is called, a signal kills as usual.
    pub fn catch(&self) -> io::Result<()> {
        let (asked, mut kills) = (Arc::new(AtomicBool::new(false)), Vec::new());
        for signal in SIGNALS {
            kills.push(flag::register_conditional_default(signal, asked.clone())?);
            flag::register(signal, asked.clone())?;
            flag::register_usize(signal, self.signal.clone(), signal as usize)?;
        }
        self.kills.lock().unwrap_or_else(|poison| poison.into_inner()).extend(kills);
        Ok(())
    }

    /// From now on no signal kills. Call it before writing files, which would leave their hidden halves behind.
    pub fn hold(&self) {
        let mut kills = self.kills.lock().unwrap_or_else(|poison| poison.into_inner());
        kills.drain(..).for_each(|kill| _ = low_level::unregister(kill));
    }

    /// The exit status that a shell gives for the signal, if one has come.
    pub fn status(&self) -> Option<u8> {
        let signal = self.signal.load(Ordering::Relaxed) as u8;
        (signal != 0).then_some(128 + signal)
    }
}
