//! Hooks, observers and required components.

use swathe::Error;
use swathe::prelude::*;

use crate::common::*;

#[derive(Resource, Default)]
struct Trace(Vec<String>);

#[derive(Event)]
struct Poke(u32);

fn traced() -> World {
    let mut world = World::new();
    world.insert_resource(Trace::default());
    world
}

fn trace(world: &mut World) -> String {
    std::mem::take(&mut world.resource_mut::<Trace>().unwrap().0).join(" ")
}

#[test]
fn calls_come_in_the_documented_order_and_see_the_right_value() {
    #[derive(Component)]
    #[component(hooks(hook), require(A = A(7)))]
    struct Z;

    fn hook(_: OnAdd<Z>, mut trace: ResMut<Trace>) {
        trace.0.push("hook".into());
    }
    macro_rules! log {
        ($On:ident) => {
            |on: $On<A>, all: Query<&A>, mut trace: ResMut<Trace>| {
                trace.0.push(format!("{}{}", stringify!($On), all.get(on.entity).unwrap().0));
            }
        };
    }
    let mut world = traced();
    world.observe(|_: OnAdd<Z>, mut trace: ResMut<Trace>| trace.0.push("observer".into())).unwrap();
    world.observe((log!(OnRemove), log!(OnInsert), log!(OnDiscard), log!(OnAdd))).unwrap();
    let entity = world.spawn(Z);
    assert_eq!(trace(&mut world), "hook observer OnAdd7 OnInsert7");
    world.insert(entity, A(8)).unwrap();
    world.despawn(entity).unwrap();
    assert_eq!(trace(&mut world), "OnDiscard7 OnInsert8 OnDiscard8 OnRemove8");
}

#[test]
fn requirements_are_transitive_and_the_nearest_value_wins() {
    #[derive(Component, Default)]
    #[component(require(Inner, B = B(1)))]
    struct Outer;
    #[derive(Component, Default)]
    #[component(require(Outer, A = A(2), B = B(2)))]
    struct Inner;

    let mut world = World::new();
    let (plain, given) = (world.spawn(Outer), world.spawn_batch([(Outer, A(0))])[0]);
    assert_eq!(world.remove::<(A, B)>(plain), Ok((A(2), B(1))));
    assert!(world.has::<Inner>(given) && world.get::<A>(given).unwrap() == A(0));
}

#[test]
fn observers_may_spawn_during_a_despawn_and_during_a_batch() {
    #[derive(Component)]
    struct Echo(Entity);

    let echo = |mut commands: Commands| {
        let echo = commands.spawn(());
        commands.insert(echo, Echo(echo));
    };
    let mut world = World::new();
    world.observe(move |_: OnAdd<A>, commands: Commands| echo(commands)).unwrap();
    world.observe(move |_: OnRemove<A>, commands: Commands| echo(commands)).unwrap();
    let mut ids = world.spawn_batch((0..300).map(A)).to_vec();
    ids.extend(
        world.defer(|_, commands| (300..600).map(|n| commands.spawn(A(n))).collect::<Vec<_>>()),
    );
    assert!(ids.iter().zip(0..).all(|(&id, n)| world.get::<A>(id).unwrap() == A(n)));
    ids.into_iter().for_each(|id| world.despawn(id).unwrap());
    assert_eq!(
        world.query::<(Entity, &Echo)>().iter().filter(|(id, echo)| *id == echo.0).count(),
        1200
    );
    assert_consistent(&mut world);
}

#[test]
fn what_observers_spawn_does_not_depend_on_the_threads() {
    #[kernel]
    fn breed(b: &B, mut commands: ParCommands) {
        commands.spawn(A(b.0));
    }
    let play = |executor: &Executor| {
        let mut world = World::new();
        world.set_executor(executor.clone());
        world.spawn_batch((0..3000).map(B));
        world
            .observe(|on: OnAdd<A>, mut commands: ParCommands| commands.spawn(ChildOf(on.entity)))
            .unwrap();
        world.run(breed).unwrap();
        world
            .query::<(Entity, &ChildOf)>()
            .iter()
            .map(|(id, parent)| (id, *parent))
            .collect::<Vec<_>>()
    };
    let expected = play(&executors()[0]);
    assert!(
        expected.len() == 3000 && executors().iter().all(|executor| play(executor) == expected)
    );
}

#[test]
fn an_event_for_an_entity_that_another_observer_despawned_is_a_failed_command() {
    let mut world = World::new();
    let kill = |on: On<Poke>, mut commands: Commands| commands.despawn(on.entity);
    let again = |on: On<Poke>, mut commands: Commands| commands.trigger(on.entity, Poke(on.0 + 1));
    world.observe((kill, again)).unwrap();
    let entity = world.spawn(());
    assert_eq!((world.trigger(entity, Poke(0)), world.len()), (Ok(()), 0));
    let failures = world.take_failed_commands();
    assert!(failures.len() == 1 && matches!(failures[0].error, Error::NoSuchEntity { .. }));
}

#[test]
fn a_removed_observer_is_not_called() {
    let mut world = traced();
    let log = |on: On<Poke>, mut trace: ResMut<Trace>| trace.0.push(on.0.to_string());
    let [direct, queued] = [(); 2].map(|()| world.observe(log).unwrap());
    let unobserve = move |_: On<Poke>, mut commands: Commands| {
        commands.queue(move |world| {
            world.unobserve(queued);
            Ok(())
        });
    };
    world.observe(unobserve).unwrap();
    assert!(world.unobserve(direct) && !world.unobserve(direct) && !World::new().unobserve(queued));
    let entity = world.spawn(());
    (0..2).for_each(|n| world.trigger(entity, Poke(n)).unwrap());
    assert_eq!(trace(&mut world), "0");
}

#[test]
fn observers_that_remove_themselves_are_not_called_again_nor_is_their_successor_for_them() {
    #[derive(Resource)]
    struct Own(swathe::react::ObserverId);

    let once = |_: OnAdd<A>, mut trace: ResMut<Trace>, mut commands: Commands| {
        trace.0.push("once".into());
        commands.queue(|world| {
            assert!(world.unobserve(world.resource::<Own>()?.0));
            Ok(())
        });
    };
    let partner = |_: OnRemove<A>, mut trace: ResMut<Trace>| trace.0.push("partner".into());
    let mut world = traced();
    let both = world.observe((once, partner)).unwrap();
    world.insert_resource(Own(both));
    let entity = world.spawn(A(0));
    world.observe(|_: On<Poke>, mut trace: ResMut<Trace>| trace.0.push("next".into())).unwrap();
    world.spawn(A(1));
    assert!(!world.unobserve(both));
    world.trigger(entity, Poke(0)).and(world.despawn(entity)).unwrap();
    assert_eq!(trace(&mut world), "once next");
}

#[test]
fn a_long_chain_finishes_and_an_endless_one_hits_the_limit() {
    fn countdown(on: On<Poke>, mut commands: Commands) {
        if on.0 > 0 {
            commands.trigger(on.entity, Poke(on.0 - 1));
        }
    }
    fn multiply(_: OnAdd<Tag>, mut commands: Commands) {
        commands.spawn(Tag);
    }
    on_a_small_stack(|| {
        let mut world = traced();
        let entity = world.spawn(A(0));
        let suicide = |on: OnRemove<A>, mut commands: Commands, mut trace: ResMut<Trace>| {
            trace.0.push("gone".into());
            commands.despawn(on.entity);
        };
        world.observe((countdown, multiply, suicide)).unwrap();
        assert_eq!(world.trigger(entity, Poke(100_000)), Ok(()));
        assert!(
            world.trigger(entity, Poke(u32::MAX)).unwrap_err().to_string().contains("`countdown`")
        );
        assert!(matches!(world.try_spawn(Tag), Err(Error::Runaway { .. })));
        assert_eq!((world.despawn(entity), &*trace(&mut world)), (Ok(()), "gone"));
    });
}

#[test]
fn a_panic_names_the_observer_and_leaves_nothing_queued() {
    fn fussy(on: On<Poke>, mut commands: Commands) {
        commands.spawn(Tag);
        commands.insert(on.entity, A(on.0));
        assert!(on.0 > 0, "not zero");
    }
    let mut world = World::new();
    let (entity, _) = (world.spawn(()), world.observe(fussy));
    assert_eq!(
        panic_message(|| world.trigger(entity, Poke(0))),
        "observer `fussy` panicked: not zero"
    );
    assert_eq!((world.len(), world.has::<A>(entity)), (1, false));
    assert_eq!((world.trigger(entity, Poke(1)), world.len()), (Ok(()), 2));
}

#[test]
fn observers_and_other_systems_are_not_mixed_up() {
    #[derive(Component)]
    #[component(hooks(stray))]
    struct Hooked;

    fn stray(_: OnAdd<A>) {}

    let mut world = World::new();
    assert!(matches!(world.run(stray), Err(Error::IsObserver { .. })));
    assert!(matches!(world.observe(|| ()), Err(Error::NotObserver { .. })));
    assert!(
        world
            .try_spawn(Hooked)
            .unwrap_err()
            .to_string()
            .starts_with("`stray` is a hook of `Hooked`")
    );
}
