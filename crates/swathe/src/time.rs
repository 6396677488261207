//! The simulation's clock, and how real time is turned into ticks.

use std::time::Duration;

use crate::{Error, Notation, Result, Value};

/// The clock of a simulation, as a resource. It never reads the real time.
#[derive(swathe_derive::Resource, Clone, Copy, Debug, PartialEq)]
#[resource(name = "swathe::Time")]
pub struct Time {
    /// The simulated seconds in a tick.
    pub dt: f32,
    /// The number of ticks that have ended.
    pub tick: u64,
    rate: u32,
}

impl Time {
    /// A clock with `rate` ticks in a second.
    ///
    /// # Panics
    /// If `rate` is zero.
    #[track_caller]
    pub fn fixed(rate: u32) -> Self {
        assert!(rate > 0, "`Time::fixed` needs at least one tick in a second");
        Self { dt: 1.0 / rate as f32, tick: 0, rate }
    }

    /// The ticks in a real second, for [`Schedule::advance`](crate::Schedule::advance).
    pub fn rate(&self) -> u32 {
        self.rate
    }
}

impl Time {
    #[inline]
    pub(crate) fn check(&self) -> Result {
        let refuse = |place: &str, reason: String| {
            Err(Error::BadValue { place: place.into(), reason: reason.into() })
        };
        match self.dt {
            _ if self.rate == 0 => refuse("Time.rate", "it has to be at least 1".into()),
            0.0..f32::INFINITY => Ok(()),
            dt => refuse("Time.dt", format!("it is {dt}, and has to be finite and at least 0")),
        }
    }
}

/// Of `dt` and `rate`, one that is left out follows from the other.
impl Notation for Time {
    fn complete(value: &mut Value, given: &dyn Fn(&str) -> bool) -> Result<(), String> {
        let number = |field| value.get(field).and_then(Value::as_f64).unwrap_or(0.0);
        let mut time = Self { dt: number("dt") as f32, tick: 0, rate: number("rate") as u32 };
        time.check().map_err(|error| error.to_string())?;
        match (given("dt"), given("rate")) {
            (false, true) => time = Self::fixed(time.rate),
            (true, false) if time.dt > 0.0 => time.rate = (time.dt.recip().round() as u32).max(1),
            _ => {}
        }
        for (field, new) in [("dt", Value::from(time.dt)), ("rate", time.rate.into())] {
            value.get_mut(field).into_iter().for_each(|old| *old = new.clone());
        }
        Ok(())
    }
}

swathe_derive::lane_forms! {
    impl Time {
        fn rate(&self) -> u32 { self.rate }
    }
}

impl Default for Time {
    /// 60 ticks in a second.
    fn default() -> Self {
        Self::fixed(60)
    }
}

/// How far real time has got into the next tick. [`Schedule::advance`](crate::Schedule::advance)
/// keeps this resource. It is for drawing: no system of the simulation should read it.
#[derive(swathe_derive::Resource, Clone, Copy, Debug, Default, PartialEq)]
#[resource(name = "swathe::Interpolation", transient)]
pub struct Interpolation {
    /// In billionths of a tick, so that no time is lost to rounding.
    part: u32,
}

impl Interpolation {
    const TICK: u128 = 1_000_000_000;

    /// From 0 up to 1. Draw `previous.lerp(current, factor)`.
    pub fn factor(&self) -> f32 {
        (f64::from(self.part) / Self::TICK as f64) as f32
    }

    /// Adds real time, and returns the number of ticks that are due at `rate` in a second. It is for a host that
    /// has work between the ticks, and so cannot use `Schedule::advance`.
    pub fn advance(&mut self, elapsed: Duration, rate: u32) -> u32 {
        let total = u128::from(self.part) + elapsed.as_nanos() * u128::from(rate);
        self.part = (total % Self::TICK) as u32;
        u32::try_from(total / Self::TICK).unwrap_or(u32::MAX)
    }
}
