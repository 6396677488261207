//! The rule for one contact, and the loop that runs it for 16 at once.
//!
//! A contact is a stiff, heavily damped spring. Each substep applies the impulses of the one before, corrects them
//! with the spring's push, moves the bodies, and corrects them again without it, which takes out the speed that the
//! push put in. This is the "soft step" that Erin Catto describes in his article Solver2D.

use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};
use swathe::prelude::*;

pub const LANES: usize = 16;
/// In place of a body: something that does not move.
pub const FIXED: u32 = u32::MAX;

/// A velocity and a spin, or what they have added up to in this tick.
#[derive(Pod, Zeroable, Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Twist {
    pub linear: Vec3,
    pub angular: Vec3,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    pub speed: Twist,
    pub moved: Twist,
}

/// The inverse of a mass, and of an inertia in the world's axes.
#[derive(Pod, Zeroable, Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct InverseMass {
    pub linear: f32,
    diagonal: Vec3,
    /// The elements YZ, ZX and XY.
    products: Vec3,
}

impl InverseMass {
    #[inline(always)]
    pub fn new(linear: f32, glam::Mat3 { x_axis: x, y_axis: y, z_axis: z }: glam::Mat3) -> Self {
        Self { linear, diagonal: Vec3::new(x.x, y.y, z.z), products: Vec3::new(y.z, z.x, x.y) }
    }

    #[inline(always)]
    pub fn turn(&self, torque: Vec3) -> Vec3 {
        let (Vec3 { x, y, z }, off) = (torque, self.products);
        torque * self.diagonal
            + Vec3::new(off.z * y + off.y * z, off.z * x + off.x * z, off.y * x + off.x * y)
    }
}

/// What a contact keeps from one substep, and one tick, to the next.
#[derive(Reflect, Pod, Zeroable, Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Impulse {
    pub normal: f32,
    pub friction: Vec3,
    pub rolling: Vec3,
}

/// What is the same for a contact all through a tick.
#[derive(Pod, Zeroable, Clone, Copy)]
#[repr(C)]
pub struct Row {
    /// From each body's centre to the point. A side that is not a body needs none, and has its velocity here.
    pub arms: [Vec3; 2],
    pub inverse_mass: [InverseMass; 2],
    pub normal: Vec3,
    pub tangent: Vec3,
    /// What resists an impulse along the normal, along each tangent, and a rolling one.
    pub masses: [f32; 4],
    pub gap: f32,
    pub friction: f32,
    /// The most rolling impulse for each unit along the normal.
    pub rolling: f32,
}

#[derive(Pod, Zeroable, Clone, Copy)]
#[repr(C)]
pub struct Progress {
    pub impulse: Impulse,
    pub gap: f32,
    /// The sum of the impulses along the normal in this tick.
    pub pressed: f32,
}

/// A `T` of `N` floats in each lane, float by float.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Wide<const N: usize>([[f32; LANES]; N]);

impl<const N: usize> Wide<N> {
    const ZERO: Self = Self([[0.0; LANES]; N]);

    #[inline(always)]
    pub fn get<T: Pod>(&self, lane: usize) -> T {
        let mut floats = [0.0; N];
        for (float, all) in floats.iter_mut().zip(&self.0) {
            *float = all[lane];
        }
        bytemuck::must_cast(floats)
    }

    #[inline(always)]
    pub fn set<T: Pod>(&mut self, lane: usize, value: T) {
        for (all, float) in self.0.iter_mut().zip(bytemuck::must_cast::<T, [f32; N]>(value)) {
            all[lane] = float;
        }
    }
}

/// Contacts of which no two share a body. Unused lanes are all zeros, which does nothing.
#[derive(Clone)]
pub struct Pack {
    pub rows: Wide<{ size_of::<Row>() / 4 }>,
    pub progress: Wide<{ size_of::<Progress>() / 4 }>,
    pub bodies: [[u32; LANES]; 2],
}

impl Pack {
    pub const EMPTY: Self =
        Self { rows: Wide::ZERO, progress: Wide::ZERO, bodies: [[FIXED; LANES]; 2] };
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Repeat,
    Push,
    Relax,
}

/// The spring, for one substep.
#[derive(Clone, Copy)]
pub struct Spring {
    pub per_second: f32,
    /// The share of an overlap that is undone in a second, and the fastest that may be.
    pub rate: f32,
    pub push_speed: f32,
    /// The share of the impulse so far that it gives way by.
    pub give: f32,
    /// The seconds for which the bodies have been moved.
    pub elapsed: f32,
}

#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn limited(vector: Vec3, most: f32) -> Vec3 {
    let length = vector.length();
    vector * select_unpredictable(length > most, most / length, 1.0)
}

impl Row {
    /// How fast the second body's point moves away from the first's.
    #[inline(always)]
    pub fn relative(&self, [a, b]: &[Twist; 2]) -> Vec3 {
        (b.linear + b.angular.cross(self.arms[1])) - (a.linear + a.angular.cross(self.arms[0]))
    }

    /// Fills in the side that is not a body, with its velocity times `scale`.
    #[inline(always)]
    pub fn with_drift(&self, [a, b]: [Twist; 2], scale: f32) -> [Twist; 2] {
        let factor =
            |side: usize| select_unpredictable(self.inverse_mass[side].linear == 0.0, scale, 0.0);
        [
            Twist { linear: a.linear + self.arms[0] * factor(0), ..a },
            Twist { linear: b.linear + self.arms[1] * factor(1), ..b },
        ]
    }

    #[inline(always)]
    pub fn kick(&self, [a, b]: &mut [Twist; 2], impulse: Vec3, torque: Vec3) {
        a.linear -= impulse * self.inverse_mass[0].linear;
        a.angular -= self.inverse_mass[0].turn(self.arms[0].cross(impulse) + torque);
        b.linear += impulse * self.inverse_mass[1].linear;
        b.angular += self.inverse_mass[1].turn(self.arms[1].cross(impulse) + torque);
    }

    #[inline(always)]
    fn solve(&self, pass: Pass, spring: Spring, now: &mut Progress, speeds: &mut [Twist; 2]) {
        let (old, parting) = (now.impulse, self.relative(speeds).dot(self.normal));
        if pass == Pass::Repeat {
            return self.kick(speeds, self.normal * old.normal + old.friction, old.rolling);
        }
        // Across a gap, it only takes away the speed that would more than close that.
        let (open, pushes) = (now.gap > 0.0, pass == Pass::Push);
        let bias = select_unpredictable(
            open,
            now.gap * spring.per_second,
            if pushes { larger(now.gap * spring.rate, -spring.push_speed) } else { 0.0 },
        );
        let kept = select_unpredictable(open | !pushes, 1.0, 1.0 - spring.give);
        let normal = larger((old.normal - self.masses[0] * (parting + bias)) * kept, 0.0);
        self.kick(speeds, self.normal * (normal - old.normal), Vec3::ZERO);

        let (sliding, across) = (self.relative(speeds), self.normal.cross(self.tangent));
        let stop = self.tangent * (self.masses[1] * sliding.dot(self.tangent))
            + across * (self.masses[2] * sliding.dot(across));
        let friction = limited(old.friction - stop, self.friction * normal);
        self.kick(speeds, friction - old.friction, Vec3::ZERO);

        let rolling = limited(
            old.rolling - (speeds[1].angular - speeds[0].angular) * self.masses[3],
            self.rolling * normal,
        );
        speeds[0].angular -= self.inverse_mass[0].turn(rolling - old.rolling);
        speeds[1].angular += self.inverse_mass[1].turn(rolling - old.rolling);
        (now.impulse, now.pressed) = (Impulse { normal, friction, rolling }, now.pressed + normal);
    }
}

impl Pack {
    #[inline(always)]
    fn gather(&self, states: &[State], part: impl Fn(&State) -> Twist) -> [Wide<6>; 2] {
        let mut both = [Wide::ZERO; 2];
        for (wide, bodies) in both.iter_mut().zip(&self.bodies) {
            for (lane, &body) in bodies.iter().enumerate() {
                wide.set(lane, part(states.get(body as usize).unwrap_or(&AT_REST)));
            }
        }
        both
    }

    #[inline(always)]
    pub fn solve(&mut self, pass: Pass, spring: Spring, states: &mut [State]) {
        if pass == Pass::Relax {
            let moved = self.gather(states, |state| state.moved);
            for lane in 0..LANES {
                let (row, now) = (self.rows.get::<Row>(lane), self.progress.get::<Progress>(lane));
                let moved =
                    row.with_drift([moved[0].get(lane), moved[1].get(lane)], spring.elapsed);
                let gap = row.gap + row.relative(&moved).dot(row.normal);
                self.progress.set(lane, Progress { gap, ..now });
            }
        }
        let mut speeds = self.gather(states, |state| state.speed);
        for lane in 0..LANES {
            let (row, mut now) = (self.rows.get::<Row>(lane), self.progress.get(lane));
            let mut both = [speeds[0].get(lane), speeds[1].get(lane)];
            if pass != Pass::Repeat {
                both = row.with_drift(both, 1.0);
            }
            row.solve(pass, spring, &mut now, &mut both);
            if pass != Pass::Repeat {
                self.progress.set(lane, now);
            }
            speeds[0].set(lane, both[0]);
            speeds[1].set(lane, both[1]);
        }
        for (wide, bodies) in speeds.iter().zip(&self.bodies) {
            for (lane, &body) in bodies.iter().enumerate() {
                if let Some(state) = states.get_mut(body as usize) {
                    state.speed = wide.get(lane);
                }
            }
        }
    }
}

static AT_REST: State = State { speed: STILL, moved: STILL };
const STILL: Twist = Twist { linear: Vec3::ZERO, angular: Vec3::ZERO };
