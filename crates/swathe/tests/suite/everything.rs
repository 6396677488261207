//! Random operations with every feature of the data model at once, against plain maps. The same code
//! runs over each storage.

use std::collections::{BTreeMap, BTreeSet};

use swathe::component::{Definition, FieldKind, StorageKind};
use swathe::prelude::*;
use swathe::query::DynamicQuery;

use crate::common::*;

#[derive(Clone, Debug, Default, PartialEq)]
struct Row {
    body: Option<u32>,
    team: Option<u8>,
    mana: Option<u16>,
    owned: Option<u32>,
    tag: bool,
    parent: Option<Entity>,
    likes: Vec<Entity>,
    children: Vec<Entity>,
}

#[derive(Resource, Clone, Debug, Default, PartialEq)]
struct News {
    added: BTreeSet<Entity>,
    changed: BTreeSet<Entity>,
    removed: BTreeSet<Entity>,
}

/// The entities that have a team, as the observers see it.
#[derive(Resource, Clone, Default)]
struct Enrolled(BTreeSet<Entity>);

#[derive(Component, Clone)]
#[component(sparse, no_ids)]
struct Owned(Counted);

#[derive(Component, Clone)]
#[component(relationship)]
struct Likes(Vec<Entity>);

#[derive(Clone, Default)]
struct Model {
    rows: BTreeMap<Entity, Row>,
    news: News,
}

impl Model {
    fn set_body(&mut self, id: Entity, body: Option<u32>) {
        let Some(row) = self.rows.get_mut(&id) else { return };
        let News { added, changed, removed } = &mut self.news;
        match (std::mem::replace(&mut row.body, body), body) {
            (None, Some(_)) => _ = (added.insert(id), changed.insert(id)),
            (Some(_), Some(_)) => _ = changed.insert(id),
            (Some(_), None) => _ = (added.remove(&id), changed.remove(&id), removed.insert(id)),
            (None, None) => {}
        }
        // A body requires a team.
        row.team = row.team.or(body.map(|_| 9));
    }

    fn set_parent(&mut self, id: Entity, parent: Option<Entity>) {
        let old = std::mem::replace(&mut self.rows.get_mut(&id).unwrap().parent, parent);
        if old != parent {
            old.and_then(|old| self.rows.get_mut(&old))
                .into_iter()
                .for_each(|old| old.children.retain(|&child| child != id));
            parent
                .into_iter()
                .for_each(|parent| self.rows.get_mut(&parent).unwrap().children.push(id));
        }
    }

    fn tree(&self, id: Entity) -> Vec<Entity> {
        let children =
            self.rows.get(&id).map(|row| row.children.iter().flat_map(|&child| self.tree(child)));
        children.map_or(Vec::new(), |children| [id].into_iter().chain(children).collect())
    }

    fn despawn(&mut self, id: Entity) {
        for id in self.tree(id).into_iter().rev() {
            self.set_body(id, None);
            self.set_parent(id, None);
            self.rows.remove(&id);
            self.rows.values_mut().for_each(|row| row.likes.retain(|&other| other != id));
        }
    }

    /// Adds `copies` as the clones of a tree. With `inside`, links that leave it are cut.
    fn copy(&mut self, tree: &[Entity], copies: &[Entity], inside: bool) {
        assert_eq!(tree.len(), copies.len());
        let map = |id: Entity| {
            tree.iter().position(|&old| old == id).map(|at| copies[at]).or((!inside).then_some(id))
        };
        for (old, &new) in tree
            .iter()
            .map(|old| self.rows[old].clone())
            .collect::<Vec<_>>()
            .into_iter()
            .zip(copies)
        {
            let likes = old.likes.iter().filter_map(|&other| map(other)).collect();
            self.rows.insert(
                new,
                Row { body: None, parent: None, children: Vec::new(), likes, ..old.clone() },
            );
            self.set_body(new, old.body);
            self.rows.get_mut(&new).unwrap().team = old.team;
            self.set_parent(new, old.parent.and_then(map));
        }
    }
}

fn tree(world: &World, root: Entity) -> Vec<Entity> {
    [root].into_iter().chain(world.related::<ChildOf>().descendants(root)).collect()
}

macro_rules! model {
    ($module:ident, $kind:ident $(, $storage:ident)?) => {
        mod $module {
            use super::*;

            #[derive(Component, Clone, Copy, PartialEq)]
            #[component(tracked, require(Team = Team(9)) $(, $storage)?)]
            struct Body(u32, Vec2);

            #[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
            #[component(hooks(enrol, leave) $(, $storage)?)]
            struct Team(u8);

            fn enrol(on: OnAdd<Team>, teams: Query<&Team>, mut enrolled: ResMut<Enrolled>) {
                assert!(teams.contains(on.entity) && enrolled.0.insert(on.entity));
            }

            fn leave(on: OnRemove<Team>, teams: Query<&Team>, mut enrolled: ResMut<Enrolled>) {
                assert!(teams.contains(on.entity) && enrolled.0.remove(&on.entity));
            }

            #[kernel]
            fn grow(body: &mut Body, team: Option<&Team>, _: Or<(Without<Owned>, With<Tag>)>) {
                body.0 += u32::from(team.is_some_and(|team| team.0 % 2 == 1));
            }

            fn read_news(
                (added, changed): (Query<Entity, Added<Body>>, Query<Entity, Changed<Body>>),
                maybe: Query<Entity, MaybeChanged<Body>>,
                mut removed: EventReader<Removed<Body>>,
                mut news: ResMut<News>,
            ) {
                assert!(changed.iter().all(|id| maybe.contains(id)) && changed.len() == changed.iter().count());
                let removed = removed.read().map(|removed| removed.entity).collect();
                *news = News { added: added.iter().collect(), changed: changed.iter().collect(), removed };
            }

            fn compare(world: &mut World, model: &Model) {
                let mut rows = BTreeMap::new();
                type Links = (Option<&'static ChildOf>, Option<&'static Likes>);
                let all = world.query_ref::<(Entity, Option<&Body>, Option<&Team>, Option<&Owned>, Option<&Tag>, Links)>();
                for (id, body, team, owned, tag, (parent, likes)) in all {
                    let (likes, fans) = (likes.map_or(Vec::new(), |likes| likes.0.clone()), world.related::<Likes>());
                    assert!(fans.targets(id) == likes && likes.iter().all(|&other| fans.sources(other).any(|fan| fan == id)));
                    assert!(fans.sources(id).all(|fan| model.rows[&fan].likes.contains(&id)));
                    let row = Row {
                        body: body.map(|body| body.0), team: team.map(|team| team.0), mana: None,
                        owned: owned.map(|owned| *owned.0.heap), tag: tag.is_some(), parent: parent.map(|parent| parent.0),
                        likes, children: world.related::<ChildOf>().sources(id).collect(),
                    };
                    rows.insert(id, row);
                }
                world.for_each_chunk(&DynamicQuery::new().read("Mana"), |chunk| {
                    let values = chunk.field::<u16>("Mana", "now")?;
                    chunk.entities().iter().zip(values.iter()).for_each(|(id, now)| rows.get_mut(id).unwrap().mana = Some(now));
                    Ok(())
                }).unwrap();
                assert_eq!(rows, model.rows);
                let having = |test: &dyn Fn(&Row) -> bool| rows.iter().filter(|row| test(row.1)).map(|row| *row.0).collect::<BTreeSet<_>>();
                assert_eq!(world.resource::<Enrolled>().unwrap().0, having(&|row| row.team.is_some()));
                for team in 0..10 {
                    assert!(world.index::<Team>().get(&Team(team)).eq(having(&|row| row.team == Some(team))));
                }
                let loners = world.query_filtered::<Entity, (With<Owned>, Without<Team>)>();
                assert_eq!(loners.iter().collect::<BTreeSet<_>>(), having(&|row| row.owned.is_some() && row.team.is_none()));
            }

            fn step(world: &mut World, model: &mut Model, census: &Census, random: &mut Random) {
                let ids: Vec<_> = model.rows.keys().copied().chain([Entity::NULL]).collect();
                let [id, other] = [(); 2].map(|()| ids[random.below(ids.len() as u32) as usize]);
                let (n, alive, both) = (random.below(1000), id != Entity::NULL, id != Entity::NULL && other != Entity::NULL);
                let (body, team, mut spare) = (Body(n, Vec2::X), Team(n as u8 % 10), Row::default());
                let small = alive && ids.len() < 900 && model.tree(id).len() < 20;
                let row = model.rows.get_mut(&id).unwrap_or(&mut spare);
                match random.below(100) {
                    0..10 => {
                        let new = world.spawn((Owned(census.value(n)), body));
                        model.rows.insert(new, Row { owned: Some(n), ..Row::default() });
                        model.set_body(new, Some(n));
                    }
                    10 if ids.len() < 600 => for &new in world.spawn_batch((0..n % 400).map(|_| (team, body))) {
                        model.rows.insert(new, Row { team: Some(team.0), ..Row::default() });
                        model.set_body(new, Some(n));
                    },
                    11..18 => {
                        assert_eq!(world.despawn(id).is_ok(), alive);
                        model.despawn(id);
                    }
                    18..25 => {
                        assert_eq!(world.insert(id, (body, Tag)).is_ok(), alive);
                        row.tag = true;
                        model.set_body(id, Some(n));
                    }
                    25..30 => {
                        assert_eq!(world.remove::<Body>(id).ok().map(|body| body.0), row.body);
                        model.set_body(id, None);
                    }
                    30..36 => {
                        world.defer(|_, commands| commands.insert(id, (team, Owned(census.value(n)))));
                        (row.team, row.owned) = (Some(team.0), Some(n));
                    }
                    36..40 => assert_eq!(world.remove::<Team>(id).ok().map(|team| team.0), row.team.take()),
                    40..45 => assert_eq!(world.remove::<Owned>(id).ok().map(|owned| *owned.0.heap), row.owned.take()),
                    45..57 => {
                        let allowed = both && !model.tree(id).contains(&other);
                        assert_eq!(world.insert(id, ChildOf(other)).is_ok(), allowed);
                        if allowed {
                            model.set_parent(id, Some(other));
                        }
                    }
                    57..65 => {
                        assert_eq!(world.link::<Likes>(id, other).is_ok(), both);
                        row.likes.extend(Some(other).filter(|other| both && !row.likes.contains(other)));
                    }
                    65..67 => if let Some(last) = row.likes.pop() {
                        assert_eq!(world.unlink::<Likes>(id, last), Ok(true));
                    },
                    67..72 => {
                        assert_eq!(world.insert_by_name(id, "Mana", Value::record([("now", n.into())])).is_ok(), alive);
                        row.mana = Some(n as u16);
                    }
                    72..75 => assert_eq!(world.remove_by_name(id, "Mana").is_ok(), row.mana.take().is_some()),
                    75..79 => assert_eq!(world.set_field(id, "Team", "0", team.0).ok(), row.team.as_mut().map(|old| *old = team.0)),
                    79..84 => {
                        let (mut query, new) = (world.query::<&mut Body>(), row.body.map(|old| old + n % 2));
                        assert_eq!(query.get_mut(id).ok().map(|mut body| body.0 += n % 2), new.map(drop));
                        if let (1, team) = (n % 2, row.team) {
                            model.set_body(id, new);
                            model.rows.entry(id).and_modify(|row| row.team = team);
                        }
                    }
                    84..87 => {
                        world.run(grow).unwrap();
                        for (&id, row) in model.rows.iter_mut().filter(|(_, row)| row.owned.is_none() || row.tag) {
                            if let (Some(body), Some(1)) = (&mut row.body, row.team.map(|team| team % 2)) {
                                *body += 1;
                                model.news.changed.insert(id);
                            }
                        }
                    }
                    87..89 if small => {
                        let clone = world.clone_entity(id).unwrap();
                        model.copy(&model.tree(id), &tree(world, clone), false);
                    }
                    89..91 if small => {
                        let original = Prefab::from_entity(world, id).unwrap();
                        let mut prefab = original.clone();
                        prefab.shrink();
                        for root in world.instantiate(&prefab, 2).unwrap() {
                            model.copy(&model.tree(id), &tree(world, root), true);
                        }
                    }
                    91..93 if small => {
                        let mut elsewhere = World::new();
                        elsewhere.insert_resource(Enrolled::default());
                        let there = world.move_to(&mut elsewhere, &[id]).unwrap();
                        let (back, mut before) = (elsewhere.move_to(world, &there).unwrap()[0], model.clone());
                        before.copy(&model.tree(id), &tree(world, back), true);
                        before.despawn(id);
                        *model = before;
                    }
                    93 => {
                        world.insert_all::<With<Team>>(Tag).unwrap();
                        model.rows.values_mut().for_each(|row| row.tag |= row.team.is_some());
                    }
                    94..96 => {
                        world.remove_all::<Without<ChildOf>, Tag>().unwrap();
                        model.rows.values_mut().for_each(|row| row.tag &= row.parent.is_some());
                    }
                    96 if n < 300 => {
                        world.despawn_all::<(With<Tag>, Without<Owned>)>().unwrap();
                        let doomed = model.rows.iter().filter(|(_, row)| row.tag && row.owned.is_none());
                        doomed.map(|(&id, _)| id).collect::<Vec<_>>().into_iter().for_each(|id| model.despawn(id));
                    }
                    97 => world.shrink(),
                    _ => {}
                }
            }

            pub fn play(seed: u64) {
                let (mut world, mut model, census) = (World::new(), Model::default(), Census::default());
                let (mut random, mut reader) = (Random::new(seed), Schedule::new().add(read_news));
                world.set_executor(executors()[seed as usize % executors().len()].clone());
                world.insert_resource(News::default());
                world.insert_resource(Enrolled::default());
                world.register::<Team>().unwrap();
                let mana = Definition::new("Mana").field("max", FieldKind::F64).field("now", FieldKind::U16);
                world.define(mana.storage(StorageKind::$kind)).unwrap();
                for _ in 0..30 {
                    (0..random.below(60)).for_each(|_| step(&mut world, &mut model, &census, &mut random));
                    if random.chance(0.3) {
                        // A future that is then undone, perhaps after the tables were renumbered.
                        let (before, mut unreal) = (world.snapshot().unwrap(), model.clone());
                        (0..40).for_each(|_| step(&mut world, &mut unreal, &census, &mut random));
                        reader.run(&mut world).unwrap();
                        compare(&mut world, &unreal);
                        world.restore(&before).unwrap();
                    }
                    reader.run(&mut world).unwrap();
                    assert_eq!(world.resource::<News>().unwrap(), &std::mem::take(&mut model.news), "seed {seed}");
                    compare(&mut world, &model);
                    assert_eq!(census.alive() as usize, model.rows.values().filter(|row| row.owned.is_some()).count());
                }
                world.clear();
                assert_eq!((census.alive(), world.resource::<Enrolled>().unwrap().0.len()), (0, 0));
            }
        }

        #[test]
        fn $module() {
            (0..16).for_each($module::play);
        }
    };
}

model!(whole_components_agree_with_maps, Whole);
model!(split_components_agree_with_maps, Split, split);
model!(sparse_components_agree_with_maps, Sparse, sparse);
