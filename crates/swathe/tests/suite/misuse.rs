//! Mistakes get an error that names the types, and change nothing.

use swathe::prelude::*;
use swathe::query::{PreparedQuery, QueryData};
use swathe::system::pinned;
use swathe::{Error, component::FieldKey};

use crate::common::*;

#[test]
fn look_ups_name_the_entity_and_the_type() {
    let mut world = World::new();
    let (alive, dead) = (world.spawn(A(0)), world.spawn(A(0)));
    world.despawn(dead).unwrap();
    for (error, expected) in [
        (world.get::<B>(alive).err(), "entity 0v1 has no `B`"),
        (world.remove::<(A, B)>(alive).err(), "entity 0v1 has no `B`"),
        (world.get::<A>(dead).err(), "cannot get `A`: entity 1v1 is not alive"),
        (
            world.insert(dead, (A(0), Tag)).err(),
            "cannot insert `(A, Tag)`: entity 1v1 is not alive",
        ),
        (world.despawn(Entity::NULL).err(), "cannot despawn: entity NULL is not alive"),
        (
            world.query::<(&A, &B)>().get(alive).err(),
            "entity 0v1 does not match the query `(&A, &B)`",
        ),
        (world.resource::<B>().err(), "the world has no resource `B`"),
        (FieldKey::<B, f32>::new("0").err(), "`B` has no field \"0\" of type `f32`"),
    ] {
        let message = error.unwrap().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn aliasing_is_refused_at_every_entry_point() {
    #[kernel]
    fn twice(_: &mut A, _: Option<&A>) {
        unreachable!();
    }

    let mut world = World::new();
    let entity = world.spawn((A(0), B(0)));
    for error in [
        PreparedQuery::<(&mut A, &mut A)>::new(&mut world).err(),
        PreparedQuery::<(&A, (&B, Option<&mut A>))>::new(&mut world).err(),
        world.run(twice).err(),
    ] {
        assert!(error.unwrap().to_string().contains("writes `A` and also names it a second time"));
    }
    assert!(panic_message(|| world.query::<(&mut B, &B)>().len()).contains("writes `B`"));
    let same = world.query::<&mut A>().get_disjoint_mut([entity, entity]).err();
    assert!(matches!(same, Some(Error::SameEntity { .. })));
    assert_eq!(world.query::<(&A, &A, &mut B, With<B>)>().len(), 1);

    let key = FieldKey::<B, u32>::new("0").unwrap();
    let mut query = world.query::<&mut B>();
    let mut block = query.slices_mut().next().unwrap();
    assert!(panic_message(|| block.fields_mut([key, key]).len()).contains("`B` twice"));
    assert!(panic_message(|| block.set(1, B(0))).contains("row 1"));
}

#[test]
fn a_query_that_writes_a_component_twice_is_refused_wherever_it_stands() {
    #[derive(Component)]
    #[component(sparse)]
    struct Rare;

    fn refuse<D: QueryData + 'static>(world: &mut World) {
        fn body<D: QueryData + 'static>(_: Query<D>) {
            unreachable!();
        }
        fn condition<D: QueryData + 'static>(_: Query<D>) -> bool {
            unreachable!();
        }
        fn observer<D: QueryData + 'static>(_: On<Tag>, _: Query<D>) {
            unreachable!();
        }
        for message in [
            world.run(body::<D>).unwrap_err().to_string(),
            world.run((|| ()).run_if(condition::<D>)).unwrap_err().to_string(),
            world.observe(observer::<D>).unwrap_err().to_string(),
            panic_message(|| world.query::<D>().for_each(|_| unreachable!())),
            panic_message(|| world.query_filtered::<D, With<A>>().single_mut().is_ok()),
        ] {
            assert!(message.contains("also names it a second time"), "{message}");
        }
    }

    let mut world = World::new();
    world.spawn((A(0), B(0), Rare));
    refuse::<(&mut A, &mut A)>(&mut world);
    refuse::<(Option<&mut B>, Option<&mut B>)>(&mut world);
    refuse::<Option<(&mut Rare, &mut Rare)>>(&mut world);
}

#[test]
fn what_is_not_send_is_neither_used_nor_dropped_on_another_thread() {
    let (mut world, shared) = (World::new(), std::rc::Rc::new(()));
    let (entity, held) = (world.spawn(()), shared.clone());
    world.observe(pinned(move |_: On<Tag>| drop(held.clone()))).unwrap();
    let elsewhere = std::thread::spawn(move || world.trigger(entity, Tag).unwrap_err());
    assert!(matches!(elsewhere.join().unwrap(), Error::WrongThread { .. }));
    assert_eq!(std::rc::Rc::strong_count(&shared), 2);
}

#[test]
fn in_another_world_a_query_is_refused_and_a_schedule_plans_anew() {
    #[kernel]
    fn bump(a: &mut A) {
        a.0 += 1;
    }

    let (mut first, mut second) = (World::new(), World::new());
    first.spawn((A(0), B(0)));
    let entity = second.spawn((B(5), A(5)));
    let query = PreparedQuery::<&A>::new(&mut first).unwrap();
    let mut schedule = Schedule::new().add(bump);
    schedule.run(&mut first).unwrap();
    let message = query.query(&mut second).err().unwrap().to_string();
    assert!(message.starts_with("`&A` was prepared for another"));
    schedule.run(&mut second).unwrap();
    assert_eq!(second.remove::<(A, B)>(entity), Ok((A(6), B(5))));
}

#[test]
fn a_bundle_that_holds_a_type_twice_is_refused_and_dropped_once() {
    #[derive(Bundle)]
    struct Nested(A, Counted);

    let (mut world, census) = (World::new(), Census::default());
    let bundle = || (census.value(1), Nested(A(0), census.value(2)));
    let entity = world.spawn(census.value(3));
    assert!(world.try_spawn(bundle()).unwrap_err().to_string().contains("holds `Counted` twice"));
    assert!(world.insert(entity, bundle()).is_err() && world.try_spawn_batch([bundle()]).is_err());
    assert!(world.remove::<(Counted, Counted)>(entity).is_err());
    assert!(panic_message(|| world.spawn(bundle())).contains("twice"));
    assert_eq!((world.len(), census.alive()), (1, 1));
}

#[test]
fn two_types_cannot_share_a_stable_name() {
    #[derive(Component)]
    #[component(name = "Same")]
    struct First;
    #[derive(Component)]
    #[component(name = "Same")]
    struct Second;

    let mut world = World::new();
    world.spawn(First);
    let message = world.try_spawn(Second).unwrap_err().to_string();
    assert!(["First", "Second", "\"Same\""].iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn a_thread_count_out_of_range_is_refused() {
    for threads in [0, 1025, usize::MAX] {
        assert!(Executor::with_threads(threads).unwrap_err().to_string().contains("1 to 1024"));
    }
}
