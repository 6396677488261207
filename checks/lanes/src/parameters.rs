//! Kernels that use each kind of parameter, send things, or panic.

use swathe::prelude::*;

use crate::compare::*;
use crate::language::helpers::{self, Money};
use crate::target::run;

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
