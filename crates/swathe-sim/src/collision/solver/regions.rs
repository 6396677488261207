//! Shares the contacts among threads and lanes, in a way that follows from the contacts alone.
//!
//! Bodies are numbered in the order of the tree, so a run of them is a region of space. A contact belongs to the
//! smallest region that has both its bodies. The regions of one size are solved side by side, and then the larger.

use swathe::prelude::*;

use super::rows::{FIXED, LANES, Pack, Pass, Progress, Row, Spring, State};

/// The bodies of a smallest region, and the regions in each larger one, as powers of two.
const SMALLEST: u32 = 11;
const GROWTH: u32 = 2;

#[derive(Default)]
struct Region {
    /// The numbers of its contacts, and once they are packed, of their packs and lanes.
    contacts: Vec<(u32, u32)>,
    packs: Vec<Pack>,
    /// For each body, a bit for each colour that it has a contact of. A pack is of one colour.
    colours: Vec<u64>,
}

#[derive(Default)]
pub struct Regions {
    /// By size.
    levels: Vec<Vec<Region>>,
}

fn size(level: usize) -> usize {
    1usize.checked_shl(SMALLEST + GROWTH * level as u32).unwrap_or(usize::MAX)
}

impl Regions {
    pub fn clear(&mut self, bodies: usize) {
        self.levels
            .resize_with(1 + (0..).take_while(|&level| size(level) < bodies).count(), Vec::new);
        for (level, regions) in self.levels.iter_mut().enumerate() {
            regions.resize_with(bodies.div_ceil(size(level)), Region::default);
            regions.iter_mut().for_each(|region| region.contacts.clear());
        }
    }

    /// At least one of the two is a body.
    #[inline]
    pub fn add(&mut self, contact: u32, [a, b]: [u32; 2]) {
        let (first, differing) = (a.min(b) as usize, if a.max(b) == FIXED { 0 } else { a ^ b });
        let level = (u32::BITS - differing.leading_zeros())
            .saturating_sub(SMALLEST)
            .div_ceil(GROWTH) as usize;
        self.levels[level][first / size(level)].contacts.push((contact, 0));
    }

    pub fn pack(
        &mut self,
        bodies: usize,
        executor: &Executor,
        prepare: impl Fn(u32) -> ([u32; 2], Row, Progress) + Sync,
    ) {
        let sized = self.levels.iter_mut().enumerate().flat_map(|(level, regions)| {
            regions.iter_mut().map(move |region| (size(level), region))
        });
        executor.for_each(
            &mut sized.collect::<Vec<_>>(),
            |_, (size, Region { contacts, packs, colours })| {
                packs.clear();
                colours.clear();
                colours.resize(bodies.min(*size), 0);
                // The next free place of each colour. Past 64 colours, each contact gets a pack to itself.
                let mut next = [0; 65];
                for (contact, place) in contacts {
                    let (pair, row, progress) = prepare(*contact);
                    let pair = pair.map(|body| {
                        if body == FIXED { body } else { (body as usize & (*size - 1)) as u32 }
                    });
                    let taken = pair
                        .iter()
                        .filter_map(|&body| colours.get(body as usize))
                        .fold(0, |all, some| all | some);
                    let colour = taken.trailing_ones();
                    if next[colour as usize] % LANES == 0 || colour == 64 {
                        next[colour as usize] = packs.len() * LANES;
                        packs.push(Pack::EMPTY);
                    }
                    *place = next[colour as usize] as u32;
                    next[colour as usize] += 1;
                    let (pack, lane) =
                        (&mut packs[*place as usize / LANES], *place as usize % LANES);
                    pack.rows.set(lane, row);
                    pack.progress.set(lane, progress);
                    for (side, body) in pair.into_iter().enumerate() {
                        pack.bodies[side][lane] = body;
                        colours
                            .get_mut(body as usize)
                            .into_iter()
                            .for_each(|colours| *colours |= 1u64.unbounded_shl(colour));
                    }
                }
            },
        );
    }

    /// Calls `first` on each body, and then makes a pass over every contact.
    pub fn pass(
        &mut self,
        pass: Pass,
        spring: Spring,
        states: &mut [State],
        executor: &Executor,
        first: impl Fn(&mut State) + Sync,
    ) {
        for (level, regions) in self.levels.iter_mut().enumerate() {
            let jobs = regions
                .iter_mut()
                .zip(states.chunks_mut(size(level)))
                .filter(|job| level == 0 || !job.0.packs.is_empty());
            executor.for_each(&mut jobs.collect::<Vec<_>>(), |_, (region, states)| {
                if level == 0 {
                    states.iter_mut().for_each(&first);
                }
                sweep(&mut region.packs, pass, spring, states, executor.simd());
            });
        }
    }

    /// Region by region: each contact, and how it ended.
    pub fn results(
        &self,
    ) -> impl Iterator<Item = impl ExactSizeIterator<Item = (u32, Progress)> + Send> {
        self.levels.iter().flatten().map(|region| {
            region.contacts.iter().map(|&(contact, place)| {
                (contact, region.packs[place as usize / LANES].progress.get(place as usize % LANES))
            })
        })
    }
}

fn sweep(packs: &mut [Pack], pass: Pass, spring: Spring, states: &mut [State], simd: Simd) {
    macro_rules! each {
        ($($pass:ident),+) => {
            match pass {
                $(Pass::$pass => simd.run(
                    #[inline(always)]
                    || {
                        let mut rest = packs;
                        while let [pack, later @ ..] = rest {
                            later.first().into_iter().for_each(swathe::prefetch);
                            pack.solve(Pass::$pass, spring, states);
                            rest = later;
                        }
                    },
                ),)+
            }
        };
    }
    each!(Repeat, Push, Relax)
}
