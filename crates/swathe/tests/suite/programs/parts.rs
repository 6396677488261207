//! What programs are generated from. All that a system sees goes into the state, so a hash shows any difference.

use swathe::prelude::*;
use swathe::query::QueryFilter;

pub trait Stat: Component + swathe::component::Tracked + Copy {
    fn new(value: u32) -> Self;
    fn value(&self) -> u32;
}

macro_rules! stat {
    ($Stat:ident $(, $storage:ident)?) => {
        #[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
        #[component(tracked $(, $storage)?)]
        pub struct $Stat(u32);

        impl Stat for $Stat {
            fn new(value: u32) -> Self {
                Self(value)
            }

            fn value(&self) -> u32 {
                self.0
            }
        }
    };
}

stat!(Hp);
stat!(Heat, split);
stat!(Luck, sparse);

#[derive(Component, Clone, Copy)]
pub struct Asleep;

#[derive(Component, Clone, Copy)]
#[component(sparse)]
pub struct Marked;

#[derive(Component, Clone, Copy)]
#[component(split)]
pub struct Noticed(pub u32);

#[derive(Event, Clone, Copy)]
pub struct Ping<const N: u8>(pub u32);

/// There are several, so that systems which write different ones can run side by side.
#[derive(Resource, Clone, Copy, Default)]
pub struct Trace<const N: u8>(u64);

impl<const N: u8> Trace<N> {
    fn add(&mut self, value: u64) {
        self.0 =
            (self.0 ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29).wrapping_add(1);
    }
}

#[derive(Resource, Total, Clone, Copy)]
pub struct Sum(u32);

struct Hit(u32);

impl Effect for Hit {
    type Target = Hp;

    fn apply(&self, hp: &mut Hp) {
        hp.0 = hp.0.wrapping_mul(3).wrapping_add(self.0);
    }
}

/// It leaves some values as they were.
fn step(value: u32) -> u32 {
    if value.is_multiple_of(5) { value } else { value.wrapping_mul(7).wrapping_add(4) }
}

fn write<S: Stat, F: QueryFilter + 'static>(mut all: Query<&mut S, F>) {
    all.for_each(|stat| *stat = S::new(step(stat.value())));
}

fn watch<F: QueryFilter + 'static, const N: u8>(
    news: Query<Entity, F>,
    mut trace: ResMut<Trace<N>>,
) {
    news.iter().for_each(|entity| trace.add(entity.to_bits()));
}

fn is_odd<F: QueryFilter + 'static>(news: Query<(), F>) -> bool {
    news.len() % 2 == 1
}

fn send<const N: u8>(mut count: Local<u32>, mut pings: EventWriter<Ping<N>>) {
    *count += 1;
    pings.send_batch((0..*count % 4).map(|_| Ping(*count)));
}

fn read<const N: u8>(mut pings: EventReader<Ping<N>>, mut trace: ResMut<Trace<N>>) {
    pings.read().for_each(|ping| trace.add(ping.0.into()));
}

fn read_sometimes(
    mut pings: EventReader<Ping<0>>,
    mut turn: Local<u32>,
    mut trace: ResMut<Trace<2>>,
) {
    *turn += 1;
    trace.add(if turn.is_multiple_of(3) { pings.read().count() } else { pings.len() } as u64);
}

fn mourn(mut removals: EventReader<Removed<Hp>>, mut trace: ResMut<Trace<1>>) {
    removals.read().for_each(|removed| trace.add(removed.entity.to_bits()));
}

fn breed(mut count: Local<u32>, mut commands: Commands) {
    *count += 1;
    let parent = commands.spawn((Hp(*count), Heat(*count), Noticed(0)));
    commands.spawn((Hp(*count + 1), Luck(*count), Asleep, ChildOf(parent)));
}

fn twins(hps: Index<Hp>, mut trace: ResMut<Trace<2>>) {
    (0..20).flat_map(|value| hps.get(&Hp(value))).for_each(|entity| trace.add(entity.to_bits()));
}

fn note_sum(sum: Res<Sum>, mut trace: ResMut<Trace<0>>) {
    trace.add(sum.0.into());
}

#[kernel]
fn toggle(me: Entity, hp: &Hp, asleep: Has<Asleep>, mut commands: ParCommands) {
    match hp.0.wrapping_add(me.index()) % 23 {
        0..6 if *asleep => commands.remove::<Asleep>(me),
        0..6 => commands.insert(me, Asleep),
        6..9 => commands.insert(me, (Marked, Luck(hp.0))),
        9..12 => commands.remove::<Marked>(me),
        12 => commands.despawn(me),
        13 => commands.trigger(me, Ping::<1>(hp.0)),
        _ => {}
    }
}

#[kernel]
fn strike(
    parent: &ChildOf,
    noticed: Option<&Noticed>,
    mut hits: Effects<Hit>,
    mut pings: EventWriter<Ping<1>>,
) {
    hits.send(parent.0, Hit(noticed.map_or(1, |noticed| noticed.0)));
    pings.send(Ping(parent.0.index()));
}

#[kernel]
fn add_up(noticed: &Noticed, mut sum: Reduce<Sum>) {
    sum.add(Sum(noticed.0 % 16));
}

type Wrapper = fn(Systems) -> Systems;

/// For each stat and filter: two writers, three watchers, and a condition that watches.
macro_rules! matrix {
    ($($Stat:ident $trace:literal $Filter:ty;)+) => {{
        let (mut systems, mut conditions) = (Vec::new(), Vec::<Wrapper>::new());
        $({
            #[kernel]
            fn change(stat: &mut $Stat, _: $Filter) {
                stat.0 = step(stat.0);
            }

            #[kernel]
            fn notice(noticed: &mut Noticed, _: (Changed<$Stat>, $Filter)) {
                noticed.0 = noticed.0.wrapping_mul(5).wrapping_add(1);
            }

            systems.extend([
                change.into_systems(),
                write::<$Stat, $Filter>.into_systems(),
                notice.into_systems(),
                watch::<(Changed<$Stat>, $Filter), $trace>.into_systems(),
                watch::<(Added<$Stat>, $Filter), 2>.into_systems(),
            ]);
            conditions.push(|systems| systems.run_if(is_odd::<(Changed<$Stat>, $Filter)>));
        })+
        (systems, conditions)
    }};
}

pub struct Parts {
    /// Those that write or watch stats, ten for each pair of opposite filters.
    pub matrix: Vec<Systems>,
    pub others: Vec<Systems>,
    pub conditions: Vec<Wrapper>,
    pub observers: Vec<Systems>,
}

impl Parts {
    pub fn new() -> Self {
        let (matrix, mut conditions) = matrix! {
            Hp 0 With<Asleep>; Hp 1 Without<Asleep>;
            Hp 1 With<Marked>; Hp 0 Without<Marked>;
            Heat 0 With<Asleep>; Heat 1 Without<Asleep>;
            Luck 1 With<Asleep>; Luck 0 Without<Asleep>;
        };
        conditions.extend::<[Wrapper; 4]>([
            |systems| systems.every(2),
            |systems| systems.every(5),
            |systems| systems.run_if(|trace: Res<Trace<0>>| trace.0 & 2 == 0),
            |systems| {
                systems.run_if(|mut pings: EventReader<Ping<1>>| {
                    pings.read().count().is_multiple_of(2)
                })
            },
        ]);
        let others = vec![
            send::<0>.into_systems(),
            send::<1>.into_systems(),
            read::<0>.into_systems(),
            read::<1>.into_systems(),
            read_sometimes.into_systems(),
            mourn.into_systems(),
            breed.into_systems(),
            twins.into_systems(),
            note_sum.into_systems(),
            toggle.into_systems(),
            toggle.into_systems(),
            strike.into_systems(),
            add_up.into_systems(),
            (|world: &mut World| world.send(Ping::<0>(world.len() as u32))).named("count"),
        ];
        let observers = vec![
            on_ping.into_systems(),
            on_sleep.into_systems(),
            on_removal.into_systems(),
            on_luck.into_systems(),
        ];
        Self { matrix, others, conditions, observers }
    }
}

fn on_ping(
    on: On<Ping<1>>,
    mut count: Local<u32>,
    mut commands: Commands,
) -> Result<(), &'static str> {
    *count += 1;
    commands.insert(on.entity, Heat(*count));
    if count.is_multiple_of(17) { Err("the seventeenth") } else { Ok(()) }
}

fn on_sleep(_: OnAdd<Asleep>, news: Query<(), Changed<Luck>>, mut trace: ResMut<Trace<1>>) {
    trace.add(news.len() as u64);
}

fn on_removal(on: OnRemove<Hp>, mut pings: EventWriter<Ping<0>>) {
    pings.send(Ping(on.entity.index()));
}

fn on_luck(_: OnInsert<Luck>, mut pings: EventReader<Ping<0>>, mut trace: ResMut<Trace<2>>) {
    trace.add(pings.read().count() as u64);
}

/// A world that knows every type, and holds nothing.
pub fn blank_world(random: &mut Random) -> World {
    let mut world = World::new();
    let mut steps: Vec<fn(&mut World) -> swathe::Result> = vec![
        World::register::<Hp>,
        World::register::<Heat>,
        World::register::<Luck>,
        World::register::<Asleep>,
        World::register::<Marked>,
        World::register::<Noticed>,
        World::register::<ChildOf>,
    ];
    while !steps.is_empty() {
        steps.swap_remove(random.below(steps.len() as u32) as usize)(&mut world).unwrap();
    }
    world.register_resource::<Trace<0>>();
    world.register_resource::<Trace<1>>();
    world.register_resource::<Trace<2>>();
    world.register_resource::<Sum>();
    world
}

pub fn populate(world: &mut World, mut random: Random) {
    world.insert_resource(Trace::<0>::default());
    world.insert_resource(Trace::<1>::default());
    world.insert_resource(Trace::<2>::default());
    world.insert_resource(Sum(0));
    for kind in 0..3 {
        let count = [1, 3, 20, 70, 300, 1100][random.below(if kind == 0 { 6 } else { 5 }) as usize];
        let all = (0..count).map(|_| (Hp(random.below(40)), Heat(random.below(40)), Noticed(0)));
        match kind {
            0 => world.spawn_batch(all),
            1 => world.spawn_batch(all.map(|parts| (parts, Asleep))),
            _ => world.spawn_batch(all.map(|parts| (parts, Marked, Luck(parts.0.0)))),
        };
    }
}

/// What a host might do between runs.
pub fn meddle(world: &mut World, mut random: Random) -> swathe::Result {
    let all: Vec<_> = world.query::<Entity>().iter().collect();
    let (Some(&entity), value) =
        (all.get(random.below(all.len().max(1) as u32) as usize), random.below(40))
    else {
        return Ok(());
    };
    match random.below(10) {
        8 => world.sort_by_key::<&Hp, _>(|hp| hp.0 ^ value),
        0 => world.despawn(entity),
        1 => world.insert(entity, (Hp(value), Luck(value))),
        2 => world.get_mut::<Heat>(entity).map(|mut heat| heat.0 = value),
        3 => world.remove_all::<(), Asleep>(),
        4 => world.insert_all::<With<Marked>>(Asleep),
        5 => world.trigger(entity, Ping::<1>(value)),
        6 => world.clone_entity(entity).map(drop),
        7 => world.link::<ChildOf>(entity, all[value as usize % all.len()]),
        _ => {
            world.send(Ping::<0>(value));
            Ok(())
        }
    }
}
