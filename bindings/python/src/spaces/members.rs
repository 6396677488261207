//! Who is in a space, and the answers to searches.

use swathe::math::Random;

pub const NONE: u32 = u32::MAX;

/// The key is an entity's id, or below 2³² the number of a birth. It is 0 where nobody is.
#[derive(Clone, Copy, Default)]
pub struct Member {
    pub place: u64,
    pub key: u64,
}

pub fn is_newborn(key: u64) -> bool {
    key >> 32 == 0
}

/// The index of an entity, or the number of a birth.
pub fn number(key: u64) -> usize {
    key as u32 as usize
}

/// The answers to searches. It keeps its length, so that a search can write first and count afterwards.
#[derive(Default)]
pub struct Found {
    pub words: Vec<u64>,
    pub used: usize,
}

impl Found {
    #[inline(always)]
    pub fn add_each<const N: usize>(
        &mut self,
        items: impl ExactSizeIterator<Item = ([u64; N], bool)>,
    ) {
        if self.words.len() < self.used + N * items.len() {
            self.grow(N * items.len());
        }
        let (room, mut count) = (self.words[self.used..].as_chunks_mut::<N>().0, 0);
        for (item, wanted) in items {
            room[count] = item;
            count += usize::from(wanted);
        }
        self.used += N * count;
    }

    #[cold]
    fn grow(&mut self, more: usize) {
        self.words.resize(2 * (self.used + more), 0);
    }

    #[inline(always)]
    pub fn add<const N: usize>(&mut self, item: [u64; N]) {
        self.add_each([(item, true)].into_iter());
    }

    /// Adds all who are there, but for one.
    #[inline(always)]
    pub fn add_members(&mut self, members: impl ExactSizeIterator<Item = Member>, but: u64) {
        self.add_each(
            members.map(|Member { place, key }| ([place, key], (key != 0) & (key != but))),
        );
    }
}

/// The members in the order of their rows, and then those who were born since. One who leaves keeps the slot.
#[derive(Default)]
pub struct Members {
    pub all: Vec<Member>,
    /// Slots, by the index of an entity and by the number of a birth. They may be out of date, so keys are compared.
    slots: [Vec<u32>; 2],
    pub len: usize,
}

impl Members {
    pub fn clear(&mut self) {
        self.all.clear();
        self.len = 0;
    }

    #[inline]
    pub fn add(&mut self, member: Member) {
        let slots = &mut self.slots[usize::from(is_newborn(member.key))];
        if slots.len() <= number(member.key) {
            slots.resize(2 * number(member.key) + 1, NONE);
        }
        slots[number(member.key)] = self.all.len() as u32;
        self.all.push(member);
        self.len += 1;
    }

    #[inline]
    pub fn slot(&self, key: u64) -> Option<usize> {
        let slot = *self.slots[usize::from(is_newborn(key))].get(number(key))? as usize;
        (key != 0 && self.all.get(slot)?.key == key).then_some(slot)
    }

    pub fn get(&self, key: u64) -> Option<Member> {
        self.slot(key).map(|slot| self.all[slot])
    }

    pub fn remove(&mut self, slot: usize) {
        self.all[slot].key = 0;
        self.len -= 1;
    }

    /// Whether nobody has come or gone since they were listed from rows.
    pub fn is_whole(&self) -> bool {
        self.len == self.all.len() && self.all.last().is_none_or(|last| !is_newborn(last.key))
    }

    pub fn random(&self, but: u64, random: Random) -> Option<Member> {
        let wanted = |slot: u32| ![0, but].contains(&self.all[slot as usize].key);
        draw(self.all.len() as u32, random, wanted).map(|slot| self.all[slot as usize])
    }
}

/// One of the wanted numbers below a bound, each as likely as any other.
pub fn draw(bound: u32, mut random: Random, wanted: impl Fn(u32) -> bool) -> Option<u32> {
    (0..bound).map(|_| random.below(bound)).find(|&number| wanted(number)).or_else(|| {
        let all: Vec<_> = (0..bound).filter(|&number| wanted(number)).collect();
        all.get(random.below(all.len() as u32) as usize).copied()
    })
}
