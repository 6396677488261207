//! A UDP socket that is bad on purpose.

use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use ggrs::{Message, NonBlockingSocket};
use swathe::math::Random;

/// It drops a tenth of the packets, and delays each of the others by 30 to 70 ms.
pub struct Wire {
    socket: UdpSocket,
    random: Random,
    delayed: Vec<(Instant, SocketAddr, Vec<u8>)>,
}

impl Wire {
    pub fn new(socket: UdpSocket, seed: u64) -> std::io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self { socket, random: Random::new(seed), delayed: Vec::new() })
    }
}

impl NonBlockingSocket<SocketAddr> for Wire {
    fn send_to(&mut self, message: &Message, address: &SocketAddr) {
        if let (false, Ok(bytes)) = (self.random.chance(0.1), postcard::to_stdvec(message)) {
            let delay = Duration::from_millis((30 + self.random.below(41)).into());
            self.delayed.push((Instant::now() + delay, *address, bytes));
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        for (_, address, bytes) in self.delayed.extract_if(.., |packet| packet.0 <= Instant::now())
        {
            // A packet that cannot be sent is one more that is lost.
            _ = self.socket.send_to(&bytes, address);
        }
        let (mut buffer, mut messages) = ([0; 4096], Vec::new());
        while let Ok((len, address)) = self.socket.recv_from(&mut buffer) {
            messages.extend(
                postcard::from_bytes(&buffer[..len]).ok().map(|message| (address, message)),
            );
        }
        messages
    }
}
