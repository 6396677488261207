//! Two processes play the battle over loopback UDP, with delayed and dropped packets, and agree.
//!
//! `cargo run --release` starts both players, and checks their hashes against a game with no network.

mod game;
mod wire;

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use game::Game;
use ggrs::{DesyncDetection, GgrsEvent, GgrsRequest, PlayerType, SessionBuilder, SessionState};
use swathe::rollback::History;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const UNITS: usize = 5000;
const FRAMES: i32 = 300;
const WINDOW: usize = 8;

struct Config;

impl ggrs::Config for Config {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    /// The states are in a `History`, which reuses their memory.
    type State = ();
    type Address = SocketAddr;
}

/// Prints its address, reads the other's, prints its result, and stays on the line until its input ends.
fn play(me: usize) -> Result {
    let socket = UdpSocket::bind("127.0.0.1:0")?;
    println!("{}", socket.local_addr()?);
    let other = std::io::stdin().lines().next().ok_or("no address was given")??.parse()?;
    let mut session = SessionBuilder::<Config>::new()
        .with_max_prediction_window(WINDOW)
        .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
        .with_disconnect_timeout(Duration::from_secs(30))
        .add_player(PlayerType::Local, me)?
        .add_player(PlayerType::Remote(other), 1 - me)?
        .start_p2p_session(wire::Wire::new(socket, me as u64)?)?;

    let (mut game, mut history, start) =
        (Game::new(UNITS)?, History::new(WINDOW + 2), Instant::now());
    let (mut rollbacks, mut result) = (0, 0);
    // By then no prediction reaches back to the last frame that counts.
    while session.current_frame() <= FRAMES + WINDOW as i32 + 1 {
        let next = Instant::now() + Duration::from_secs(1) / 60;
        session.poll_remote_clients();
        for event in session.events() {
            if let GgrsEvent::DesyncDetected { frame, .. } = event {
                return Err(format!("the players differ at frame {frame}").into());
            }
        }
        if start.elapsed() > Duration::from_secs(120) {
            return Err("the other player does not answer".into());
        }
        if session.current_state() == SessionState::Running {
            session.add_local_input(me, game::key(me, session.current_frame()))?;
            for request in session.advance_frame()? {
                match request {
                    GgrsRequest::SaveGameState { cell, frame } => {
                        let hash = game.world.hash()?;
                        history.record(frame as u64, &game.world)?;
                        cell.save(frame, Some(()), Some(hash.into()));
                        result = if frame == FRAMES { hash } else { result };
                    }
                    GgrsRequest::LoadGameState { frame, .. } => {
                        history.restore(frame as u64, &mut game.world)?;
                        rollbacks += 1;
                    }
                    GgrsRequest::AdvanceFrame { inputs } => {
                        game.tick([inputs[0].0, inputs[1].0])?
                    }
                }
            }
        }
        std::thread::sleep(next.saturating_duration_since(Instant::now()));
    }
    println!("{result:016x} after {rollbacks} rollbacks");
    let waiting = std::thread::spawn(|| std::io::stdin().lines().count());
    while !waiting.is_finished() {
        session.poll_remote_clients();
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

fn main() -> Result {
    if let Some(player) = std::env::args().nth(1) {
        return play(
            ["0", "1"]
                .iter()
                .position(|known| *known == player)
                .ok_or("run this with no arguments")?,
        );
    }
    let mut players = Vec::new();
    for player in ["0", "1"] {
        let mut child = Command::new(std::env::current_exe()?)
            .arg(player)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut lines = BufReader::new(child.stdout.take().ok_or("no output")?).lines();
        players.push((lines.next().ok_or("a player did not start")??, lines, child));
    }
    for me in 0..2 {
        let other = players[1 - me].0.clone();
        writeln!(players[me].2.stdin.as_mut().ok_or("no input")?, "{other}")?;
    }
    let results = players
        .iter_mut()
        .map(|player| Ok(player.1.next().ok_or("a player failed")??))
        .collect::<Result<Vec<_>>>()?;
    players.iter_mut().try_for_each(|player| player.2.wait().map(drop))?;

    let mut game = Game::new(UNITS)?;
    (0..FRAMES).try_for_each(|frame| game.tick([0, 1].map(|player| game::key(player, frame))))?;
    let expected = format!("{:016x}", game.world.hash()?);
    println!("player 0    {}\nplayer 1    {}\nno network  {expected}", results[0], results[1]);
    match results.iter().all(|result| result.starts_with(&expected)) {
        true => Ok(()),
        false => Err("the hashes differ".into()),
    }
}
