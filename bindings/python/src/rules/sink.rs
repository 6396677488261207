//! What a compiled rule calls while it runs. `swathe/_jit/machine.py` is the other side, and has the same numbers.

use std::cell::Cell;
use std::mem::MaybeUninit;

use swathe::Entity;
use swathe::component::FieldKind;
use swathe::math::Random;

use super::changes::{Birth, Changes, Edit, Part, key_of};
use super::kept::Kept;
use super::{Rule, Subject};
use crate::spaces::{Found, Member, Places, Point, draw, is_newborn, number};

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
const JOINED: u64 = 11;
const EDGES: u64 = 12;
const DEGREE: u64 = 13;
const BETWEEN: u64 = 14;
const MOVE: u64 = 15;
const DESPAWN: u64 = 16;
const CLONE: u64 = 17;
const DRAFT: u64 = 18;
const SPAWN: u64 = 19;
const PART: u64 = 20;
const ENTER: u64 = 21;
const INSERT: u64 = 22;
const REMOVE: u64 = 23;
const OVERFULL: u64 = 24;
const SETTLE: u64 = 25;

/// The words that the searches of one turn may have found, before the next is answered with `FULL`.
const MOST_WORDS: usize = 1 << 25;
const FULL: i64 = -2;

/// The offset and the kind of each axis of the place by which an index goes.
pub type Axes = Vec<(usize, FieldKind)>;

pub enum Indexes<'a> {
    /// As they were when the rule began.
    Fixed(&'a [Kept]),
    /// Kept up to date, with a flag for each entity that has lost its turn.
    Live(&'a mut [Kept], &'a [Cell<u8>]),
}

impl Indexes<'_> {
    #[inline(always)]
    fn all(&self) -> &[Kept] {
        match self {
            Self::Fixed(all) => all,
            Self::Live(all, _) => all,
        }
    }

    fn live(&mut self) -> &mut [Kept] {
        if let Self::Live(all, _) = self { all } else { &mut [] }
    }

    fn end_turn_of(&self, key: u64) {
        if let Self::Live(_, flags) = self {
            flags.get(number(key)).filter(|_| !is_newborn(key)).inspect(|flag| flag.set(1));
        }
    }
}

/// The rule reads the first twelve words, and writes `current`, `used`, `random` and `turn`.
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
    /// The number of this turn.
    turn: usize,
    /// Whether the turn has to end with `OVERFULL`.
    crowded: u64,
    /// The place that `MOVE`, `SETTLE` or `WRAP` has settled, or the cell that is `OVERFULL`.
    point: Point,
    found: Found,
    indexes: Indexes<'a>,
    rule: &'a Rule,
    axes: &'a [Axes],
    /// In a shuffled rule, all the turns.
    pub turns: &'a [u64],
    /// The first whose edges have not been prefetched.
    fetched: usize,
    /// The last turn that made a change, the births before that turn, and the values that it has made.
    changer: u64,
    base: usize,
    drafts: Vec<Part>,
    pub changes: Changes,
}

/// Answers a question about index or subject `number`, and returns -1 if there is no answer. One that finds things adds them
/// to the words, and returns where they start.
///
/// # Safety
/// The sink is the one that the rule was given. For `CLONE`, `PART` and `INSERT`, the bits of `x` are 0, or else the
/// address of a whole value of the subject, which has a default.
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
        ..MOVE => sink.search(what, number, key, [x, y, z], radius),
        MOVE | SETTLE => sink.settle(number, key, [x, y, z], what == MOVE),
        CLONE | DRAFT | PART | INSERT => {
            let from = if what == DRAFT { 0 } else { x.to_bits() as usize };
            // SAFETY: the caller's promise.
            let part = unsafe { part_at(&sink.rule.subjects[number], number, from) };
            sink.keep(what, key, part)
        }
        _ => sink.change(what, number, key),
    };
    (sink.words, sink.used) = (sink.found.words.as_ptr(), sink.found.used);
    answer.map_or(-1, |answer| answer as i64)
}

/// A copy of the value at an address, or of the default.
///
/// # Safety
/// The address is 0, or that of a whole value of the subject.
unsafe fn part_at(subject: &Subject, number: usize, address: usize) -> Part {
    let words = subject.default.as_ref().map(|default| {
        let from = if address == 0 {
            default.as_ptr()
        } else {
            std::ptr::with_exposed_provenance(address)
        };
        let mut words = vec![MaybeUninit::uninit(); default.len().div_ceil(8)];
        // SAFETY: the default is as long as a value, and so are the words. Padding may be uninitialised on both sides.
        unsafe { from.copy_to_nonoverlapping(words.as_mut_ptr().cast(), default.len()) };
        words
    });
    Part { subject: number, words }
}

#[inline(always)]
pub fn prefetch<T>(_address: *const T) {
    // SAFETY: every x86-64 has SSE, and a prefetch reads nothing, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

fn place_of(part: &mut Part) -> u64 {
    part.words.as_mut().map_or(0, |words| words.as_mut_ptr().expose_provenance() as u64)
}

/// # Safety
/// There is an initialised scalar of this kind at the offset from the place.
unsafe fn scalar_at(place: u64, (offset, kind): (usize, FieldKind)) -> f64 {
    let at = std::ptr::with_exposed_provenance::<u8>(place as usize + offset);
    // SAFETY: the caller's promise.
    unsafe {
        match kind {
            FieldKind::I32 => at.cast::<i32>().read().into(),
            FieldKind::F32 => at.cast::<f32>().read().into(),
            _ => at.cast::<f64>().read(),
        }
    }
}

impl<'a> Sink<'a> {
    pub fn new(
        rule: &'a Rule,
        arguments: &'a [u64],
        axes: &'a [Axes],
        indexes: Indexes<'a>,
    ) -> Self {
        let dead =
            if let Indexes::Live(_, dead) = indexes { dead.as_ptr() } else { std::ptr::null() };
        let (arguments, words) = (arguments.as_ptr(), std::ptr::null());
        let (current, used, random, crowded, point, found, changer, base, drafts, changes) =
            Default::default();
        Self {
            ask,
            arguments,
            dead,
            current,
            words,
            used,
            random,
            turn: 0,
            turns: &[],
            fetched: 0,
            crowded,
            point,
            found,
            indexes,
            rule,
            axes,
            changer,
            base,
            drafts,
            changes,
        }
    }

    #[inline(always)]
    fn search(
        &mut self,
        what: u64,
        number: usize,
        key: u64,
        point: Point,
        radius: f64,
    ) -> Option<usize> {
        let (index, found, me) = (&self.indexes.all()[number].index, &mut self.found, self.current);
        let members = &index.members;
        let mut one = |member: Member| found.add([member.place, member.key]);
        let steps = || (radius >= 0.0).then(|| radius.min(1e9) as i64);
        let cell = [point[0] as i64, point[1] as i64];
        if let (Places::Network(network), false) = (&index.places, self.turns.is_empty()) {
            // Turns come in a random order, so each would wait for memory twice.
            let width = 1 + self.rule.terms.0.len();
            let key = |turn: usize| self.turns.get(turn * width).copied();
            for turn in self.fetched.max(self.turn + 1)..self.turn + 12 {
                key(turn).into_iter().for_each(|key| prefetch(network.address(key, true)));
                key(turn + 12).into_iter().for_each(|key| prefetch(network.address(key, false)));
            }
            self.fetched = self.turn + 12;
        }
        match (&index.places, what) {
            (Places::Lattice(lattice), AT) => {
                let cell = lattice.space.cell(lattice.space.settle_cell(cell)?) as usize;
                lattice.within(cell..cell + 1, usize::MAX, me, found);
            }
            (Places::Lattice(lattice), AROUND) => {
                let here = lattice.space.settle_cell(cell)?;
                let centre = lattice.space.cell(here) as usize;
                lattice.space.around(
                    here,
                    steps()?,
                    #[inline(always)]
                    |cells| lattice.within(cells, centre, me, found),
                );
            }
            (Places::Lattice(lattice), COUNT) => {
                return Some(lattice.count(lattice.space.cell(lattice.space.settle_cell(cell)?)));
            }
            (Places::Lattice(lattice), NEIGHBOURS) => {
                let (space, here) = (&lattice.space, lattice.space.settle_cell(cell)?);
                let centre = space.cell(here) as usize;
                space.around(here, steps()?, |cells| {
                    let [x, y] = space.coordinates(cells.start as u32).map(i64::cast_unsigned);
                    let first = cells.start;
                    found.add_each(
                        cells.map(|cell| ([x + (cell - first) as u64, y], cell != centre)),
                    );
                });
            }
            (Places::Lattice(lattice), EMPTY_CELL) => {
                let cell = draw(lattice.space.len() as u32, Random::new(key), |cell| {
                    lattice.is_empty(cell)
                })?;
                found.add(lattice.space.coordinates(cell).map(i64::cast_unsigned));
            }
            (Places::Grid(grid), NEAR) => {
                grid.near(grid.space.settle(point).filter(|_| radius >= 0.0)?, radius, me, found);
            }
            (Places::Network(network), JOINED) => {
                network.neighbours(members, key, radius < 0.0, me, found)
            }
            (Places::Network(network), EDGES) => {
                let edges =
                    network.edges_of(members, key, radius < 0.0).filter(|pair| pair.0.key != me);
                edges.for_each(|(other, edge)| {
                    found.add([other.place, other.key, edge.place, edge.key])
                });
            }
            (Places::Network(network), DEGREE) => {
                return Some(network.edges_of(members, key, radius < 0.0).count());
            }
            (Places::Network(network), BETWEEN) => one(network.between(key, point[0].to_bits())?),
            (_, ALL) => found.add_members(members.all.iter().copied(), me),
            (_, GET) => one(members.get(key_of(key)).filter(|_| !is_newborn(key))?),
            (_, PICK) => one(members.random(me, Random::new(key))?),
            (_, LEN) => return Some(members.len),
            (_, WRAP) => self.point = index.space()?.wrap(point),
            _ => return None,
        }
        Some(self.used)
    }

    #[inline]
    fn settle(&mut self, number: usize, key: u64, point: Point, moves: bool) -> Option<usize> {
        let index = &self.indexes.all()[number].index;
        let settled = index.space()?.settle(point);
        self.point = point;
        if matches!(self.indexes, Indexes::Fixed(_)) && settled == Some(point) {
            return Some(0);
        }
        let Some(slot) = index.members.slot(key) else { return Some(0) };
        self.point = settled?;
        if let Some(kept) = self.indexes.live().get_mut(number).filter(|_| moves) {
            kept.index.move_to(slot, self.point);
            self.crowded |= u64::from(kept.index.may_be_overfull());
        }
        Some(0)
    }

    /// Nothing that an earlier turn has made can be reached any more, unless all turns are this sink's.
    fn begin_change(&mut self) {
        if std::mem::replace(&mut self.changer, self.current) != self.current {
            self.drafts.clear();
            if !self.rule.shuffled {
                self.base = self.changes.births.len();
            }
        }
    }

    fn birth(&mut self, key: u64) -> Option<&mut Birth> {
        self.changes.births.get_mut(self.base + number(key).checked_sub(1)?)
    }

    /// Returns its key.
    fn bear(&mut self, parent: Option<Entity>, parts: Vec<Part>) -> u64 {
        self.changes.births.push(Birth {
            base: self.base,
            turn: self.current,
            parent,
            parts,
            died: false,
        });
        (self.changes.births.len() - self.base) as u64
    }

    /// Does what needs a value.
    fn keep(&mut self, what: u64, key: u64, mut part: Part) -> Option<usize> {
        self.begin_change();
        let mut member = Member { place: place_of(&mut part), key };
        match what {
            DRAFT => {
                member.key = 0;
                self.drafts.push(part);
            }
            PART => self.birth(key)?.parts.push(part),
            INSERT => self.edit(key, part, true)?,
            _ => {
                let (parent, mut parts) = match is_newborn(key) {
                    true => self.birth(key).map(|birth| (birth.parent, birth.parts.clone()))?,
                    false => (Entity::from_bits(key), Vec::new()),
                };
                let name = &self.rule.subjects[part.subject].name;
                parts.retain(|other| other.subject != part.subject);
                parts.push(part);
                member.key = self.bear(parent, parts);
                for kept in self
                    .indexes
                    .live()
                    .iter_mut()
                    .filter(|kept| kept.search.members.component() == name)
                {
                    kept.index.add_beside(member, key);
                    self.crowded |= u64::from(kept.index.may_be_overfull());
                }
            }
        }
        self.found.add([member.place, member.key]);
        Some(self.used)
    }

    /// An entity leaves spaces and loses its turn at once. It joins any when the rule ends.
    fn edit(&mut self, key: u64, part: Part, inserts: bool) -> Option<()> {
        let name = &self.rule.subjects[part.subject].name;
        if self.rule.terms.refuses(name, inserts) {
            self.indexes.end_turn_of(key);
        }
        for kept in self
            .indexes
            .live()
            .iter_mut()
            .filter(|kept| kept.search.members.terms.refuses(name, inserts))
        {
            kept.index.remove(key);
        }
        (key != 0).then(|| self.changes.edits.push(Edit { base: self.base, key, part, inserts }))
    }

    /// Puts an entity that was spawned in the spaces that it belongs to.
    fn enter(&mut self, key: u64) -> Option<()> {
        let parts = &mut self.changes.births.get_mut(self.base + number(key) - 1)?.parts;
        let names: Vec<_> =
            parts.iter().map(|part| &*self.rule.subjects[part.subject].name).collect();
        let mut find = |name: &str| {
            let place = place_of(&mut parts[names.iter().position(|own| *own == name)?]);
            (place != 0).then_some(Member { place, key })
        };
        for (kept, axes) in self.indexes.live().iter_mut().zip(self.axes) {
            let Kept { search, index, .. } = kept;
            if let (Places::Network(network), Some(edges)) = (&mut index.places, &search.edges)
                && let Some(edge) = find(edges.component())
            {
                let at = std::ptr::with_exposed_provenance::<[u64; 2]>(edge.place as usize);
                // SAFETY: it is a whole value of an edge, which starts with its two ends.
                network.connect(edge, unsafe { at.read() }.map(key_of));
            }
            if let Some(member) =
                find(search.members.component()).filter(|_| search.members.terms.takes(&names))
            {
                let mut point = Point::default();
                for (to, &axis) in point.iter_mut().zip(axes) {
                    // SAFETY: it is a whole value of the component that the axes are from.
                    *to = unsafe { scalar_at(member.place, axis) };
                }
                index.add(member, index.space().map_or(Some(point), |space| space.settle(point))?);
                self.crowded |= u64::from(index.may_be_overfull());
            }
        }
        Some(())
    }

    fn change(&mut self, what: u64, number: usize, key: u64) -> Option<usize> {
        self.begin_change();
        match what {
            DESPAWN => {
                match is_newborn(key) {
                    true => self.birth(key)?.died = true,
                    false => self.changes.deaths.extend(Entity::from_bits(key)),
                }
                self.indexes.live().iter_mut().for_each(|kept| kept.index.remove(key));
                self.indexes.end_turn_of(key);
            }
            SPAWN => return Some(self.bear(None, Vec::new()) as usize),
            ENTER => self.enter(key)?,
            REMOVE => self.edit(key, Part { subject: number, words: None }, false)?,
            OVERFULL => {
                self.crowded = 0;
                let [x, y] =
                    self.indexes.live().iter_mut().find_map(|kept| kept.index.overfull())?;
                self.point = [x as f64, y as f64, 0.0];
            }
            _ => return None,
        }
        Some(0)
    }
}
