//! Kernels that use each part of the language, and each kind of parameter.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Neg};

use swathe::prelude::*;

use crate::{both, run, world_at};

/// Enough for several blocks, and not a whole number of groups.
const ROWS: u32 = 1003;

/// Runs both forms of a kernel on equal worlds, and compares all of their state.
macro_rules! agree {
    ($setup:expr; $($kernel:ident),+) => {$(
        agree(stringify!($kernel), &$setup, || [$kernel::marked.into_systems(), $kernel::plain.into_systems()]);
    )+};
}

fn agree(name: &str, setup: &dyn Fn(&mut World), forms: fn() -> [Systems; 2]) {
    for level in Simd::supported() {
        let [(marked, lanes), (plain, _)] = forms().map(|form| {
            let mut world = populated(level, setup);
            let lanes = run(&mut world, form, 5);
            (world, lanes)
        });
        assert!(lanes > 0.8, "only {lanes} of `{name}` ran on lanes at {level}");
        assert_eq!(marked.hash().unwrap(), plain.hash().unwrap(), "`{name}` at {level}");
        let mut idle = populated(level, setup);
        run(&mut idle, || (), 5);
        assert_ne!(idle.hash().unwrap(), plain.hash().unwrap(), "`{name}` does nothing");
    }
}

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Dice(Random);

#[derive(Component, Clone, Copy, Default)]
#[component(split)]
struct Sums {
    whole: i64,
    real: f32,
    slots: [u32; 5],
}

#[derive(Reflect, Clone)]
struct Row {
    name: String,
    weight: f32,
    costs: Vec<u32>,
}

#[derive(Resource, Clone)]
struct Tables {
    rows: Vec<Row>,
    steps: [i32; 7],
    nothing: Vec<u32>,
    prices: BTreeMap<u32, f32>,
    bonus: Option<f32>,
}

fn populated(level: Simd, setup: &dyn Fn(&mut World)) -> World {
    let mut world = world_at(level);
    let row = |n: u32| Row {
        name: n.to_string(),
        weight: n as f32 * 0.75,
        costs: (0..n).map(|cost| cost * 7 % 5).collect(),
    };
    let (rows, prices) = ((0..6).map(row).collect(), [(1, 0.5), (3, 2.0)].into());
    world.insert_resource(Tables {
        rows,
        steps: [3, -1, 4, -1, 5, -9, 2],
        nothing: Vec::new(),
        prices,
        bonus: Some(0.5),
    });
    world.insert_resource(Time::fixed(60));
    world.spawn_batch((0..ROWS).map(|n| (Dice(Random::new(n.into())), Sums::default())));
    setup(&mut world);
    world
}

/// Gives a component to the entities for whose number `make` has one.
fn give<B: Bundle>(world: &mut World, make: impl Fn(u32) -> Option<B>) {
    let mut all: Vec<_> = world.query_filtered::<Entity, With<Dice>>().iter().collect();
    all.sort();
    for entity in all {
        make(entity.index()).into_iter().for_each(|bundle| world.insert(entity, bundle).unwrap());
    }
}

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
enum Niche {
    Flag(bool, i8),
    Nothing,
    Other,
}

#[derive(Component, Clone, Copy, PartialEq)]
#[component(split)]
enum Deep {
    Idle,
    Hunt { prey: Option<Entity>, suit: Suit },
    Rest(f64),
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
            *deep = Deep::Rest(f64::from(prey.index()) + *suit as i32 as f64)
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
mod helpers {
    use super::*;

    /// The mark on the module serves in place of a derive.
    #[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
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
        sums.whole += match take(5, n).map(f64::from) { Ok(left) => left as i64, Err(error) => error.1.into() };
        generic.1 += generic.0.0 + generic.0.1;
    }
}

pub fn helpers_take_places_of_every_kind() {
    agree!(|world: &mut World| give(world, |n| Some(Generic(Measured(n, 2), 0))); calls, results_and_rows);
}

#[derive(Component, Clone, Copy, PartialEq)]
#[component(split, tracked)]
struct Watched(u32);

#[derive(Component, Clone, Copy)]
#[component(sparse)]
struct Rare(f32);

#[derive(Component, Clone, Copy)]
#[component(sparse)]
struct Common(f32);

#[derive(Component, Clone, Copy)]
#[component(split)]
struct Shield(f32);

#[derive(Component, Clone)]
struct Owned {
    name: String,
    route: Vec<u32>,
    friend: Entity,
}

#[derive(Component, Clone)]
struct Boss {
    title: String,
    power: f32,
}

#[derive(Resource, Clone)]
struct Absent(f32);

#[swathe::lanes]
fn absorb(shield: Option<&mut Shield>, damage: f32) -> f32 {
    let Some(shield) = shield else { return damage };
    shield.0 -= damage;
    0.0
}

both! {
    fn storages(
        (dice, sums): (&mut Dice, &mut Sums),
        (watched, common): (&mut Watched, &mut Common),
        mut shield: Option<&mut Shield>,
        rare: Option<&mut Rare>,
        owned: &Owned,
    ) {
        watched.0 += dice.0.below(2);
        common.0 += absorb(shield.as_deref_mut(), 1.5) + owned.route.len() as f32;
        if let Some(rare) = rare {
            rare.0 += shield.map_or(3.0, |shield| shield.0);
        }
        sums.slots[0] += owned.route.last().copied().unwrap_or(1);
    }

    fn look_ups(
        (sums, owned, rare): (&mut Sums, &Owned, Option<&Rare>),
        (has_shield, has_rare, _): (Has<Shield>, Has<Rare>, With<Dice>),
        others: Query<(&Watched, Option<&Shield>, Entity), Without<Rare>>,
        boss: Single<&Boss>,
        both: Option<Single<(Entity, &Boss)>>,
        absent: Option<Res<Absent>>,
        time: Res<Time>,
    ) {
        match others.get(owned.friend) {
            Ok((watched, Some(shield), _)) => sums.real += shield.0 + watched.0 as f32,
            Ok((_, None, id)) => sums.whole += i64::from(id.index() + id.generation()),
            Err(_) => sums.whole -= 1,
        }
        sums.slots[1] += u32::from(*has_shield) + 2 * u32::from(*has_rare) + 4 * u32::from(others.contains(owned.friend));
        sums.real += boss.power * time.dt + rare.map_or(0.0, |rare| rare.0) + absent.map_or(2.0, |absent| absent.0);
        if let Some(both) = both && both.0 != owned.friend {
            sums.real += both.1.power + time.tick as f32;
        }
    }
}

fn varied(world: &mut World) {
    let ids: Vec<_> = world.query::<Entity>().iter().chain([Entity::NULL; 99]).collect();
    let owned = |n: u32| Owned {
        name: n.to_string(),
        route: (0..n % 4).collect(),
        friend: ids[n as usize * 37 % ids.len()],
    };
    give(world, |n| Some((Watched(n), Common(1.0), owned(n))));
    give(world, |n| (n % 2 == 0).then_some(Shield(9.0)));
    give(world, |n| (n % 3 == 0).then_some(Rare(2.0)));
    world.spawn(Boss { title: "Queen".into(), power: 4.0 });
}

pub fn every_storage_and_parameter_works() {
    agree!(varied; storages, look_ups);
    let changed = [storages::marked.into_systems(), storages::plain.into_systems()].map(|form| {
        let mut world = populated(Simd::widest(), &varied);
        let before = world.version();
        run(&mut world, form, 1);
        world.query_filtered::<Entity, Changed<Watched>>().since(before).iter().collect::<Vec<_>>()
    });
    assert!(changed[0] == changed[1] && (400..600).contains(&changed[0].len()));
}

#[derive(Event, Clone, Copy)]
struct Shout(Entity, Option<u32>);

#[derive(Reflect)]
struct Blow {
    force: f32,
}

impl Effect for Blow {
    type Target = Common;

    fn apply(&self, common: &mut Common) {
        common.0 = common.0 * 0.5 + self.force;
    }
}

#[derive(Resource, Total, Clone, Copy)]
struct Census {
    count: u64,
    centre: Vec2,
}

#[derive(Resource, Clone, Copy)]
struct Least(f32);

impl Total for Least {
    const ZERO: Self = Self(f32::MAX);

    fn plus(self, term: Self) -> Self {
        Self(self.0.min(term.0))
    }
}

#[swathe::lanes]
fn shout(me: Entity, times: u32, shouts: &mut EventWriter<Shout>, commands: &mut ParCommands) {
    for time in 0..times {
        shouts.send(Shout(me, Some(time)));
        if time == 2 {
            commands.spawn((Shield(times as f32), Watched(me.index())));
        }
    }
}

both! {
    fn sends(
        (me, dice, owned): (Entity, &mut Dice, &Owned),
        mut shouts: EventWriter<Shout>,
        mut commands: ParCommands,
        mut blows: Effects<Blow>,
        mut census: Reduce<Census>,
        mut least: Reduce<Least>,
    ) {
        let n = dice.0.below(40);
        shout(me, n % 5, &mut shouts, &mut commands);
        if n % 3 == 0 {
            blows.send(owned.friend, Blow { force: n as f32 });
            census.add(Census { count: 1 << 31, centre: dice.0.unit_vec2() });
            shouts.send(Shout(owned.friend, None));
        }
        blows.send(me, Blow { force: 0.1 });
        least.add(Least(dice.0.f32()));
        match n {
            0 => commands.despawn(me),
            1 => commands.remove::<Shield>(me),
            2 => commands.insert(me, Rare(dice.0.f32())),
            _ => census.add(Census { count: 1, centre: Vec2::X }),
        }
    }

    fn scalar_lines(
        (me, dice, sums, owned): (Entity, &mut Dice, &mut Sums, &Owned),
        tables: Res<Tables>,
        mut shouts: EventWriter<Shout>,
        mut commands: ParCommands,
    ) {
        let (n, mut letters) = (dice.0.below(6), 0);
        let slot = &mut sums.slots[n as usize % 5];
        shouts.send(Shout(me, None));
        if n % 2 == 1 && n < 5 {
            let price = swathe::each_lane(|| {
                letters += format!("{n}{}{}", owned.name, helpers::label(Money(7))).len() + tables.rows[n as usize].name.len();
                *slot += dice.0.below(9);
                sums.whole += 1;
                shouts.send(Shout(me, Some(n)));
                commands.spawn(Boss { title: owned.name.clone(), power: 1.0 });
                tables.prices[&n]
            });
            sums.real += price * letters as f32;
        }
    }
}

pub fn what_is_sent_keeps_the_order_of_the_rows() {
    agree!(varied; sends);
}

#[derive(Component, Clone, Copy)]
#[component(split)]
enum Side {
    Left(u32),
    Right(u32),
}

both! {
    fn scalar_variants(side: &mut Side, dice: &mut Dice) {
        let n = dice.0.below(3);
        swathe::each_lane(|| *side = if let Side::Left(_) = side { Side::Right(n) } else { Side::Left(n) });
    }
}

pub fn each_lane_runs_any_rust() {
    agree!(|world: &mut World| give(world, |_| Some(Side::Left(7))); scalar_variants);
    agree!(varied; scalar_lines);
}

#[derive(Resource, Clone, Copy)]
struct Mistake(u32);

both! {
    fn mistakes(me: Entity, sums: &mut Sums, tables: Res<Tables>, mistake: Res<Mistake>, mut shouts: EventWriter<Shout>) {
        // Two rows of one group go wrong, and the later one does so first.
        let (n, wrong) = (me.index(), [me.index() == 293, me.index() == 291]);
        sums.whole += 1;
        shouts.send(Shout(me, None));
        assert!(!wrong[0], "the later row");
        let zero = u32::from(!wrong[1]);
        sums.slots[0] = match mistake.0 {
            0 => n / zero,
            1 => tables.rows[6 - zero as usize].costs[0],
            2 => sums.slots[5 - zero as usize],
            3 => zero.checked_sub(1).expect("a number"),
            4 => ((i32::MIN + zero as i32) % -1) as u32,
            5 => n.clamp(1, zero),
            6 => swathe::each_lane(|| tables.prices[&zero] as u32),
            7 => (0..9).step_by(zero as usize).sum(),
            8 => tables.steps[1..zero as usize].iter().count() as u32,
            _ => {
                let mut step = 7 / zero;
                while step != 7 { step += 2 }
                step
            }
        };
    }
}

pub fn a_panic_is_that_of_the_first_row_and_leaves_what_the_plain_body_does() {
    for (level, mistake) in
        Simd::supported().flat_map(|level| (0..10).map(move |mistake| (level, mistake)))
    {
        let [marked, plain] = [mistakes::marked.into_systems(), mistakes::plain.into_systems()]
            .map(|form| {
                let mut world =
                    populated(level, &|world| _ = world.insert_resource(Mistake(mistake)));
                let message = crate::generated::panic_of(&mut world, form).expect("it panics");
                (
                    message,
                    world.query::<&Sums>().iter().filter(|sums| sums.whole == 1).count(),
                    world.hash().unwrap(),
                )
            });
        assert_eq!(marked, plain, "mistake {mistake} at {level}");
        assert!(marked.1 == 292 && !marked.0.contains("later"), "{marked:?}");
    }
}
