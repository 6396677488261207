//! What a compiled rule calls while it runs. `swathe/_jit/machine.py` is the other side, and has the same numbers.

use std::cell::Cell;
use std::mem::MaybeUninit;

use swathe::Entity;
use swathe::math::Random;

use crate::index::{Found, Index, Member, is_newborn};

/// Runs a rule for some turns, each an id and then a place for each of its components. It returns 0, or the address of
/// Numba's record of an exception.
pub type Entry = unsafe extern "C" fn(sink: *mut Sink, turns: *const u64, count: usize) -> usize;

const AT: u64 = 0;
const AROUND: u64 = 1;
const NEAR: u64 = 2;
const COUNT: u64 = 3;
const NEIGHBOURS: u64 = 4;
const EMPTY_CELL: u64 = 5;
const ALL: u64 = 6;
const GET: u64 = 7;
const PICK: u64 = 8;
const LEN: u64 = 9;
const WRAP: u64 = 10;
const MOVE: u64 = 11;
const DESPAWN: u64 = 12;
const CLONE: u64 = 13;

/// The words that the searches of one turn may have found, before the next is answered with `FULL`.
const MOST_WORDS: usize = 1 << 25;
const FULL: i64 = -2;

/// A component that a rule can reach.
pub struct Subject {
    pub size: usize,
    /// The indexes that hold it.
    pub indexes: Vec<usize>,
}

pub struct Birth {
    pub parent: Entity,
    pub subject: usize,
    /// The child's own value of that component, which the rule writes through its address.
    pub value: Vec<MaybeUninit<u64>>,
    pub died: bool,
}

#[derive(Default)]
pub struct Changes {
    pub births: Vec<Birth>,
    pub deaths: Vec<Entity>,
}

pub enum Indexes<'a> {
    /// As they were when the rule began.
    Fixed(&'a [Index]),
    /// Kept up to date, with a flag for each entity that has died.
    Live(&'a mut [Index], &'a [Cell<u8>]),
}

/// The rule reads the first seven words, and writes `current`, `used` and `random`.
#[repr(C)]
pub struct Sink<'a> {
    ask: unsafe extern "C" fn(*mut Sink, u64, usize, u64, f64, f64, f64, f64) -> i64,
    arguments: *const u64,
    dead: *const Cell<u8>,
    /// Whose turn it is.
    pub current: u64,
    words: *const u64,
    used: usize,
    random: u64,
    found: Found,
    indexes: Indexes<'a>,
    subjects: &'a [Subject],
    pub changes: Changes,
}

/// Answers a question about index `number`, and returns -1 if there is no answer. One that finds things adds them to the
/// words, and returns where they start.
///
/// # Safety
/// The sink is the one that the rule was given. For `CLONE`, `number` is a subject, and the bits of `x` are the address of
/// a whole value of it.
unsafe extern "C" fn ask(
    sink: *mut Sink,
    what: u64,
    number: usize,
    key: u64,
    x: f64,
    y: f64,
    z: f64,
    radius: f64,
) -> i64 {
    // SAFETY: the rule holds no reference into the sink, and this thread alone has it.
    let sink = unsafe { &mut *sink };
    if sink.used > MOST_WORDS {
        return FULL;
    }
    sink.found.used = sink.used;
    let answer = match what {
        MOVE => {
            sink.live().get_mut(number).and_then(|index| index.move_to(key, [x, y, z])).map(|()| 0)
        }
        DESPAWN => Some(sink.despawn(key)),
        CLONE => {
            let size = sink.subjects[number].size;
            let mut value = vec![MaybeUninit::uninit(); size.div_ceil(8)];
            let from = std::ptr::with_exposed_provenance::<u8>(x.to_bits() as usize);
            // SAFETY: the caller's promise, and the words are as long. Padding may be uninitialised on both sides.
            unsafe { from.copy_to_nonoverlapping(value.as_mut_ptr().cast(), size) };
            Some(sink.bear(key, number, value))
        }
        _ => sink.search(what, number, key, [x, y, z], radius),
    };
    (sink.words, sink.used) = (sink.found.words.as_ptr(), sink.found.used);
    answer.map_or(-1, |answer| answer as i64)
}

impl<'a> Sink<'a> {
    pub fn new(arguments: &'a [u64], subjects: &'a [Subject], indexes: Indexes<'a>) -> Self {
        let dead =
            if let Indexes::Live(_, dead) = indexes { dead.as_ptr() } else { std::ptr::null() };
        let (arguments, words, (found, changes)) =
            (arguments.as_ptr(), std::ptr::null(), Default::default());
        Self {
            ask,
            arguments,
            dead,
            current: 0,
            words,
            used: 0,
            random: 0,
            found,
            indexes,
            subjects,
            changes,
        }
    }

    fn live(&mut self) -> &mut [Index] {
        if let Indexes::Live(indexes, _) = &mut self.indexes { indexes } else { &mut [] }
    }

    #[inline(always)]
    fn search(
        &mut self,
        what: u64,
        number: usize,
        key: u64,
        point: [f64; 3],
        radius: f64,
    ) -> Option<usize> {
        let index = match &self.indexes {
            Indexes::Fixed(indexes) => &indexes[number],
            Indexes::Live(indexes, _) => &indexes[number],
        };
        let (space, found, me) = (&index.space, &mut self.found, self.current);
        let here = || space.settle([point[0] as i64, point[1] as i64]);
        let steps = || (radius >= 0.0).then(|| radius.min(1e9) as i64);
        let coordinates = |cell| space.coordinates(cell).map(i64::cast_unsigned);
        match what {
            AT => {
                let cell = space.cell(here()?) as usize;
                index.within(cell..cell + 1, None, me, found);
            }
            AROUND => {
                let here = here()?;
                let centre = Some(space.cell(here));
                space.around(
                    here,
                    steps()?,
                    #[inline(always)]
                    |cells| index.within(cells, centre, me, found),
                );
            }
            NEAR => {
                let known = radius >= 0.0 && point.iter().all(|at| at.is_finite());
                index.near(known.then(|| space.wrap(point))?, radius, me, found);
            }
            COUNT => return Some(index.count(space.cell(here()?))),
            NEIGHBOURS => {
                let here = here()?;
                let centre = space.cell(here) as usize;
                space.around(here, steps()?, |cells| {
                    cells
                        .filter(|&cell| cell != centre)
                        .for_each(|cell| found.add(coordinates(cell as u32)));
                });
            }
            EMPTY_CELL => found.add(coordinates(index.random_empty_cell(Random::new(key))?)),
            ALL => index.within(0..space.len(), None, me, found),
            GET => index
                .get(key)
                .filter(|_| !is_newborn(key))
                .map(|Member { place, key }| found.add([place, key]))?,
            PICK => index
                .random_member(me, Random::new(key))
                .map(|Member { place, key }| found.add([place, key]))?,
            LEN => return Some(index.len),
            WRAP => found.add(space.wrap(point).map(f64::to_bits)),
            _ => return None,
        }
        Some(self.used)
    }

    fn despawn(&mut self, key: u64) -> usize {
        self.live().iter_mut().for_each(|index| index.remove(key));
        if is_newborn(key) {
            self.changes.births[key as usize - 1].died = true;
        } else {
            self.changes.deaths.extend(Entity::from_bits(key));
            if let Indexes::Live(_, dead) = self.indexes {
                dead.get(key as u32 as usize).inspect(|dead| dead.set(1));
            }
        }
        0
    }

    fn bear(&mut self, parent: u64, subject: usize, mut value: Vec<MaybeUninit<u64>>) -> usize {
        let births = &mut self.changes.births;
        let child = Member {
            place: value.as_mut_ptr().expose_provenance() as u64,
            key: births.len() as u64 + 1,
        };
        let ancestor = match is_newborn(parent) {
            true => births[parent as usize - 1].parent,
            false => Entity::from_bits(parent).unwrap_or_default(),
        };
        births.push(Birth { parent: ancestor, subject, value, died: false });
        for &number in &self.subjects[subject].indexes {
            self.live()
                .get_mut(number)
                .into_iter()
                .for_each(|index| index.add_beside(child, parent));
        }
        self.found.add([child.place, child.key]);
        self.used
    }
}
