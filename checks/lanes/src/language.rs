//! Kernels that use each part of the language.

use std::ops::{AddAssign, Neg};

use swathe::prelude::*;

use crate::compare::*;
use crate::target::Real;

#[derive(Reflect, Clone, Copy, PartialEq, PartialOrd, Default)]
#[repr(i16)]
enum Suit {
    #[default]
    Clubs = -3,
    Diamonds,
    Hearts = 400,
    Spades,
}

/// Its variant is kept in the spare values of a field.
#[derive(Reflect, Clone, Copy, PartialEq)]
#[reflect(compares_fields)]
enum Niche {
    Flag(bool, i8),
    Nothing,
    Other,
}

#[derive(Component, Clone, Copy, PartialEq)]
#[component(split)]
#[reflect(compares_fields)]
enum Deep {
    Idle,
    Hunt { prey: Option<Entity>, suit: Suit },
    Rest(Real),
    Nested(Niche, Option<i16>),
    Walk(Vec3),
}

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Layouts {
    id: Option<Entity>,
    eight: Option<f32>,
    sixteen: Option<Vec3>,
    two: Option<u8>,
    niche: Niche,
    pair: (bool, u16),
    suit: Suit,
    large: Option<[u32; 20]>,
}

#[derive(Component, Clone, Copy)]
struct WholeLayouts(Layouts, Deep, bool);

#[swathe::lanes]
fn stir(me: Entity, random: &mut Random, all: &mut Layouts, deep: &mut Deep) {
    let n = random.u32();
    all.id = if all.id.is_none() || n % 3 == 0 { Some(me) } else { None };
    all.eight = all.eight.map(|x| x + 1.0).or(Some(0.5)).filter(|_| n & 4 == 0);
    all.sixteen = (n & 8 == 0).then(|| all.sixteen.unwrap_or(Vec3::X) * 2.0);
    all.two = all.two.unwrap_or_default().checked_add(n as u8);
    all.pair = (!all.pair.0 ^ (n & 16 == 0), all.pair.1.wrapping_add(all.suit as u16));
    all.suit = if all.suit < Suit::Hearts && n & 32 == 0 {
        Suit::Spades
    } else if all.suit == Suit::Spades {
        Suit::Diamonds
    } else {
        Suit::default()
    };
    all.large = match all.large {
        Some([a, b, ..]) if n & 64 == 0 => Some([a + b; 20]),
        _ => (n & 128 == 0).then_some([n; 20]),
    };
    all.niche = match all.niche {
        Niche::Flag(flag, small) if n & 256 == 0 => Niche::Flag(!flag, small.wrapping_sub(77)),
        Niche::Nothing => Niche::Flag(n & 512 == 0, n as i8),
        other => {
            if other == Niche::Other {
                Niche::Nothing
            } else {
                Niche::Other
            }
        }
    };
    match deep {
        _ if n % 5 == 0 => {
            *deep = [Deep::Idle, Deep::Rest(1.0), Deep::Nested(all.niche, None)][n as usize % 3]
        }
        Deep::Idle => *deep = Deep::Hunt { prey: all.id, suit: all.suit },
        Deep::Hunt { prey: Some(prey), suit } => {
            *deep = Deep::Rest(prey.index() as Real + *suit as i32 as Real)
        }
        Deep::Hunt { prey, .. } => *prey = Some(me),
        Deep::Rest(time) if *time < 3.0 => *time *= 1.7,
        Deep::Rest(time) => *deep = Deep::Walk(Vec3::splat(*time as f32)),
        Deep::Nested(Niche::Flag(flag, small), rest) => {
            (*flag, *rest) = (!*flag, Some(i16::from(*small) * 3))
        }
        Deep::Nested(niche, _) => *niche = all.niche,
        Deep::Walk(Vec3 { y, .. }) => *y -= 1.0,
    }
}

both! {
    fn split_enums(me: Entity, dice: &mut Dice, all: &mut Layouts, deep: &mut Deep) {
        stir(me, &mut dice.0, all, deep);
    }

    fn whole_enums(me: Entity, Dice(random): &mut Dice, whole: &mut WholeLayouts) {
        stir(me, random, &mut whole.0, &mut whole.1);
        whole.2 ^= whole.1 == Deep::Idle;
    }
}

pub fn enums_of_every_layout_are_loaded_and_stored() {
    let all = Layouts {
        id: None,
        eight: None,
        sixteen: None,
        two: None,
        niche: Niche::Other,
        pair: (false, 0),
        suit: Suit::Clubs,
        large: None,
    };
    agree!(|world: &mut World| give(world, |_| Some((all, Deep::Idle, WholeLayouts(all, Deep::Idle, false)))); split_enums, whole_enums);
}

const LIMIT: u32 = 17;
static WEIGHTS: [f32; 4] = [0.5, 1.5, -2.0, 8.0];

both! {
    fn patterns(dice: &mut Dice, sums: &mut Sums) {
        let n = dice.0.below(40);
        sums.whole += match (n, n % 2 == 0, dice.0.chance(0.5).then_some(n as i64)) {
            (0 | 1 | LIMIT, ..) => 1,
            (small @ 2..=9, true, _) | (small, false, Some(_)) if small < 30 => 2 + i64::from(small),
            (30.., _, Some(value)) => value * 3,
            (_, even, None) => i64::from(even) + 5,
            _ => -7,
        };
        if let (Some(x), _) | (None, x @ 1..) = (n.checked_sub(20), n * 2) && x > 4 {
            sums.slots[x as usize % 5] += x;
        }
        let [low, _, _, _, high] = sums.slots;
        let Some(rest) = high.checked_sub(low) else { return };
        assert!(rest <= high, "unreachable");
        sums.real += WEIGHTS[rest as usize & 3] * if matches!(n, 3..20 if n != 7) || (30..=35).contains(&n) { 2.0 } else { 1.0 };
    }

    fn jumps(dice: &mut Dice, sums: &mut Sums) {
        let mut n = dice.0.below(60) + 1;
        'outer: while n != 1 {
            for step in 0..n % 4 {
                if step == 2 && n > 100 {
                    break 'outer;
                } else if step == 1 && n % 5 == 0 {
                    n /= 5;
                    continue 'outer;
                } else if n == 40 {
                    return;
                }
                sums.whole += i64::from(step);
            }
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        }
        let found = loop {
            let roll = dice.0.below(6);
            if roll == 0 { continue }
            if roll > 3 { break roll * n }
        };
        let late;
        if found > 4 { late = 1.0 } else { late = 0.25 }
        sums.real += 'block: { if found % 2 == 0 { break 'block -1.0; } late };
        let (mut a, mut b) = (found, n);
        std::mem::swap(&mut a, &mut b);
        let mut bump = |by: u32| { if by > 5 { return; } a += by; };
        bump(b);
        sums.slots[0] = std::mem::replace(&mut sums.slots[1], a) + std::mem::take(&mut b) + std::cmp::max(b, 3);
    }

    fn iterators(dice: &mut Dice, sums: &mut Sums, tables: Res<Tables>) {
        let (n, row) = (dice.0.below(9) as usize, &tables.rows[dice.0.below(6) as usize]);
        for (index, step) in tables.steps.iter().enumerate().skip(n / 3).step_by(n % 2 + 1).rev() {
            sums.whole = sums.whole * 3 + index as i64 * i64::from(*step);
        }
        for (slot, &cost) in sums.slots.iter_mut().zip(&row.costs).take(n) {
            *slot += cost;
        }
        for offset in (-2i8..=n as i8 - 4).rev() {
            sums.whole ^= i64::from(offset) << 3;
        }
        for step in &tables.steps[n / 2..=5] {
            sums.whole += *step as i64;
        }
        for index in 0..tables.nothing.len() + 2 {
            sums.slots[index] += tables.nothing.get(index + n).copied().unwrap_or(tables.steps[index].unsigned_abs());
        }
        sums.real += tables.rows.iter().filter(|other| other.costs.len() > n).map(|other| other.weight).sum::<f32>();
        sums.real += tables.rows.iter().map(|other| (other.weight - n as f32).abs()).min_by(|a, b| a.total_cmp(b)).unwrap();
        sums.real += tables.bonus.map_or(0.0, |bonus| bonus * row.weight);
        let facts = [
            row.costs.iter().any(|&cost| cost == 4), row.costs.iter().all(|cost| *cost < 3), row.costs.contains(&2), row.costs.is_empty(),
            row.costs.first() == row.costs.last(),
        ];
        let numbers = [
            facts.iter().filter(|fact| **fact).count(), row.costs.iter().position(|&cost| cost > 2).unwrap_or(9),
            (0..n).fold(1, |all, k| all * 2 + k), row.costs.iter().copied().max().unwrap_or(7) as usize,
            tables.steps.iter().enumerate().max_by_key(|(_, step)| step.abs() % (n as i32 + 1)).map_or(0, |(index, _)| index),
            (1..20).filter_map(|k: usize| k.checked_sub(n)).find(|k| k % 3 == 2).unwrap_or(0),
        ];
        numbers.into_iter().for_each(|number| sums.whole = sums.whole % 1_000_003 * 31 + number as i64);
    }
}

pub fn patterns_and_jumps_follow_each_entity() {
    agree!(|_: &mut World| (); patterns, jumps);
}

pub fn iterators_give_the_items_of_plain_loops() {
    agree!(|_: &mut World| (); iterators);
}

#[swathe::lanes]
pub(crate) mod helpers {
    use super::*;

    /// The mark on the module serves in place of a derive.
    #[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
    #[reflect(compares_fields)]
    pub struct Money(pub i32);

    #[derive(Clone, Copy)]
    pub struct Span<T> {
        pub low: T,
        pub high: T,
    }

    impl AddAssign for Money {
        fn add_assign(&mut self, other: Self) {
            self.0 = self.0.saturating_add(other.0);
        }
    }

    impl Neg for Money {
        type Output = Self;

        fn neg(self) -> Self::Output {
            Self(-self.0)
        }
    }

    impl From<Money> for i64 {
        fn from(money: Money) -> i64 {
            money.0.into()
        }
    }

    impl std::fmt::Display for Money {
        fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            write!(f, "${}", self.0)
        }
    }

    impl<T: Copy + PartialOrd> Span<T> {
        pub fn holds(&self, value: T) -> bool {
            self.low <= value && value < self.high
        }
    }

    pub fn total(costs: &[u32]) -> u32 {
        const fn twice(n: u32) -> u32 {
            n * 2
        }
        let mut total = 0;
        for &cost in costs {
            total += twice(cost);
        }
        total
    }

    pub fn second<const N: usize>(items: &[i32; N], at: usize) -> Option<&i32> {
        items.get(items.get(at)?.unsigned_abs() as usize)
    }

    pub fn raise(slot: &mut u32, by: u32) -> u32 {
        *slot += by;
        *slot
    }

    #[swathe::lanes(skip)]
    pub fn label(money: Money) -> String {
        money.to_string()
    }
}

use helpers::{Money, Span, total as doubled};

both! {
    fn calls(dice: &mut Dice, sums: &mut Sums, tables: Res<Tables>) {
        let n = dice.0.below(9);
        let mut money = -Money(doubled(&tables.rows[n as usize % 6].costs) as i32);
        money += Money(helpers::total(&sums.slots) as i32);
        if (Span { low: Money::default(), high: Money(30) }).holds(money) {
            money += Money(*helpers::second(&tables.steps, n as usize).unwrap_or(&1));
        }
        sums.whole += i64::from(money);
        let slot = &mut sums.slots[n as usize % 5];
        sums.real += (*slot + helpers::raise(slot, n) + *slot) as f32;
        let mut grid = [[0u8; 3]; 2];
        grid[n as usize % 2][n as usize % 3] = 5;
        sums.whole += i64::from(grid[1][n as usize / 3] + grid[n as usize / 5][2]);
    }
}

#[swathe::lanes]
mod fallible {
    use super::*;

    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    #[reflect(compares_fields)]
    pub struct Fixed(pub i32);

    pub fn take(stock: u32, wanted: i32) -> Result<u32, (bool, u8)> {
        let wanted = u32::try_from(wanted).ok().ok_or((true, 1))?;
        if wanted > stock { Err((false, stock as u8)) } else { Ok(stock - wanted) }
    }

    pub fn take_twice(stock: u32, wanted: i32) -> Result<f32, (bool, u8)> {
        Ok(take(take(stock, wanted)?, wanted)? as f32)
    }

    pub fn weight(tables: &Tables, row: usize) -> Option<f32> {
        let row = tables.rows.get(row)?;
        Some(row.weight + *row.costs.last()? as f32)
    }
}

trait Measure {
    type Unit;
}

impl Measure for u8 {
    type Unit = u32;
}

#[derive(Reflect, Clone, Copy)]
struct Measured<T: Measure<Unit: Reflect + Copy>>(T::Unit, u32);

#[derive(Component, Clone, Copy)]
struct Generic(Measured<u8>, u32);

both! {
    fn results_and_rows(dice: &mut Dice, sums: &mut Sums, tables: Res<Tables>, generic: &mut Generic) {
        use fallible::*;

        let n = dice.0.below(12) as i32 - 3;
        match take_twice(9, n) {
            Ok(left) => sums.real += left,
            Err((negative, code)) => sums.whole += if negative { -100 } else { i64::from(code) },
        }
        sums.real += weight(&tables, n as usize).unwrap_or(0.125) + tables.rows.first().map_or(1.0, |row| row.weight);
        sums.slots[0] += take(4, n).unwrap_or(9) + u32::from(take(2, n).is_err());
        sums.whole += i64::from(Fixed(n).clamp(Fixed(-1), Fixed(6)).max(Fixed(n / 2)).min(Fixed(5)).0);
        sums.slots[1] += [Some(n), (n > 0).then_some(1), None].iter().position(Option::is_none).unwrap() as u32;
        sums.slots = sums.slots.map(|slot| slot % 1000 + n as u32 % 3);
        sums.whole += match take(5, n).map(i64::from) { Ok(left) => left, Err(error) => error.1.into() };
        generic.1 += generic.0.0 + generic.0.1;
    }
}

pub fn helpers_take_places_of_every_kind() {
    agree!(|world: &mut World| give(world, |n| Some(Generic(Measured(n, 2), 0))); calls, results_and_rows);
}
