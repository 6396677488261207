//! Soldiers who have marched through to the enemy's rear go after those who are left, so that no battle stalls.

use swathe::prelude::*;

use super::Battle;
use crate::combat::{Health, Target, Team};
use crate::motion::Position;
use crate::path::{Agent, FlowField, Follow, Map};

/// The ticks between two looks at where the enemy is.
const PERIOD: u64 = 120;
/// A field leads to the nearest of at most this many enemies.
const MOST_GOALS: usize = 64;

/// Marks the [`FlowField`] by which a team finds the other's soldiers. There is one only while someone follows it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "swathe::Hunt")]
pub struct Hunt(pub u8);

pub fn hunt(
    mut followers: Query<(&Agent, &Target, &mut Follow)>,
    soldiers: Query<(&Position, &Team), With<Health>>,
    mut hunts: Query<(Entity, &Hunt, &mut FlowField)>,
    (battle, map): (Res<Battle>, Res<Map>),
    mut commands: Commands,
) {
    for team in [0, 1] {
        let march = battle.fields[usize::from(team)];
        let hunt = hunts.iter().find(|hunt| hunt.1.0 == team).map(|hunt| hunt.0);
        let mut is_needed = false;
        followers.for_each(|(agent, target, follow)| {
            if follow.0 == march && agent.has_arrived() && target.entity == Entity::NULL {
                follow.0 = hunt.unwrap_or(march);
                is_needed = true;
            }
            is_needed |= Some(follow.0) == hunt;
        });
        let goals = || {
            let enemies = soldiers.iter().filter(|soldier| soldier.1.0 != team);
            let cells: Vec<_> = enemies.map(|enemy| map.cell_at(enemy.0.0)).collect();
            let step = cells.len().div_ceil(MOST_GOALS).max(1);
            cells.into_iter().step_by(step)
        };
        match (hunt, is_needed) {
            (None, true) => _ = commands.spawn((Hunt(team), FlowField::to(goals()))),
            (Some(hunt), true) => {
                // On a large map a field takes longer than a period, and would never be finished.
                if let Ok((_, _, mut field)) = hunts.get_mut(hunt)
                    && !field.is_stale(&map)
                {
                    field.retarget(goals());
                }
            }
            (Some(hunt), false) => commands.despawn(hunt),
            (None, false) => {}
        }
    }
}

/// Whether [`hunt`] runs in this tick.
pub fn is_due(time: Res<Time>) -> bool {
    time.tick % PERIOD == PERIOD - 1
}
