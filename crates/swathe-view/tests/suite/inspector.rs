//! Works the inspector by the text that it shows.

use swathe::prelude::*;
use swathe_sim::battle;
use swathe_sim::boids::Flock;
use swathe_view::egui::{self, Event, Key, Pos2, Rect, Shape, vec2};
use swathe_view::{Inspector, Playback};

#[derive(Default)]
struct Bench {
    world: World,
    schedule: Schedule,
    playback: Playback,
    inspector: Inspector,
    context: egui::Context,
    texts: Vec<(String, Rect)>,
}

impl Bench {
    fn frame(&mut self, events: Vec<Event>) {
        let input = egui::RawInput {
            events,
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, vec2(1280.0, 900.0))),
            ..Default::default()
        };
        let mut output = self.context.run_ui(input, |ui| {
            self.inspector.show(ui, &mut self.world, &mut self.schedule, &mut self.playback)
        });
        output.textures_delta.clear();
        let texts = output.shapes.iter().filter_map(|shape| match &shape.shape {
            Shape::Text(text) => Some((text.galley.text().into(), text.visual_bounding_rect())),
            _ => None,
        });
        self.texts = texts.collect();
    }

    /// Waits until nothing moves, and a double click is no longer one.
    fn rest(&mut self) {
        (0..40).for_each(|_| self.frame(Vec::new()));
    }

    #[track_caller]
    fn find(&mut self, wanted: &str) -> Rect {
        self.rest();
        let found = self
            .texts
            .iter()
            .find(|text| text.0 == wanted)
            .or(self.texts.iter().find(|text| text.0.contains(wanted)));
        found
            .unwrap_or_else(|| {
                panic!(
                    "no `{wanted}` in {:?}",
                    self.texts.iter().map(|text| &text.0).collect::<Vec<_>>()
                )
            })
            .1
    }

    fn click_at(&mut self, pos: Pos2) {
        self.frame(vec![Event::PointerMoved(pos)]);
        for pressed in [true, false] {
            self.frame(vec![Event::PointerButton {
                pos,
                button: egui::PointerButton::Primary,
                pressed,
                modifiers: Default::default(),
            }]);
        }
    }

    #[track_caller]
    fn click(&mut self, text: &str) {
        let centre = self.find(text).center();
        self.click_at(centre);
    }

    #[track_caller]
    fn replace(&mut self, old: &str, new: &str) {
        let key = |key, modifiers| {
            [true, false]
                .map(|pressed| Event::Key {
                    key,
                    physical_key: None,
                    pressed,
                    repeat: false,
                    modifiers,
                })
                .to_vec()
        };
        self.click(old);
        for events in [
            Vec::new(),
            key(Key::A, egui::Modifiers::COMMAND),
            vec![Event::Text(new.into())],
            key(Key::Enter, Default::default()),
        ] {
            self.frame(events);
        }
        self.rest();
    }
}

#[derive(Reflect, Clone, Debug, PartialEq)]
enum Mood {
    Calm,
    Angry { at: Entity },
}

#[derive(Component, Clone, Debug, PartialEq)]
#[component(sparse)]
struct Hero {
    name: String,
    level: u8,
    luck: f64,
    seed: u64,
    mood: Mood,
}

#[test]
fn one_entity_among_a_million_is_found_and_each_kind_of_field_is_edited() {
    #[derive(Component)]
    #[component(split)]
    struct Grain(f32);

    let mut bench = Bench::default();
    let ids = bench.world.spawn_batch((0..1_000_000).map(|_| Grain(0.0))).to_vec();
    bench
        .world
        .insert(
            ids[777_777],
            Hero {
                name: "Ada".into(),
                level: 17,
                luck: 0.123_456_789,
                seed: u64::MAX,
                mood: Mood::Calm,
            },
        )
        .unwrap();
    bench.click("Tables");
    bench.find("1,000,000 entities, 2 tables and sets");
    bench.click("1,000,000 entities");
    bench.find("1,000,000 found with Grain");
    bench.click("next");
    bench.find("50v1");
    assert!(bench.texts.len() < 100);
    bench.replace("Grain ", "gra -HERO");
    bench.find("999,999 found with Grain, without Hero");
    bench.replace("gra -HERO", "villain");
    bench.find("No component has `villain`");
    bench.replace("villain", "hero");
    bench.click("777777v1");

    bench.replace("Ada", "Йона");
    bench.replace("17", "300");
    bench.find("`Hero.level`");
    bench.replace("17", "30");
    bench.replace("0.12346", "0.12346");
    bench.replace(&u64::MAX.to_string(), &(u64::MAX - 1).to_string());
    bench.click("Calm");
    bench.click("Angry");
    bench.replace("NULL", "5v1");
    let expected = Hero {
        name: "Йона".into(),
        level: 30,
        luck: 0.123_456_789,
        seed: u64::MAX - 1,
        mood: Mood::Angry { at: ids[5] },
    };
    assert_eq!(*bench.world.get::<Hero>(ids[777_777]).unwrap(), expected);
    bench.click("go");
    bench.find("Entity 5v1");
    bench.world.despawn(ids[5]).unwrap();
    bench.find("not alive");
}

#[test]
fn a_slider_sets_a_resource_and_only_looking_changes_nothing() {
    let mut bench = Bench::default();
    bench.world.insert_resource(Flock::default());
    let (hash, row) = (bench.world.hash(), bench.find("cohesion"));
    assert_eq!(bench.world.hash(), hash);
    bench.click_at(row.left_center() + vec2(170.0, 0.0));
    assert!((32.0..=48.0).contains(&bench.world.resource::<Flock>().unwrap().cohesion));
}

#[test]
fn the_schedule_shows_its_groups_and_costs_and_the_buttons_and_timeline_move_through_the_ticks() {
    let mut bench = Bench { schedule: Schedule::new().add(battle::systems()), ..Bench::default() };
    battle::deploy(&mut bench.world, 123, 1).unwrap();
    bench.click("Schedule");
    bench.find("group 1");
    (0..40).for_each(|_| bench.playback.step(&mut bench.world, &mut bench.schedule).unwrap());
    assert!((bench.find("follow_field").center().y - bench.find("123").center().y).abs() < 4.0);
    bench.click("Tables");
    bench.rest();
    assert!(bench.schedule.profile().is_none());

    for (button, tick) in [("Pause", 40), ("Step", 41), ("Back", 40)] {
        bench.click(button);
        assert_eq!(
            (bench.playback.paused, bench.world.resource::<Time>().unwrap().tick),
            (true, tick)
        );
    }
    let middle = bench.find("Step").right_center().lerp(bench.find("tick 40").left_center(), 0.5);
    bench.click_at(middle);
    assert!((18..23).contains(&bench.world.resource::<Time>().unwrap().tick));
    bench.click("Play");
    assert!(!bench.playback.paused);
}
