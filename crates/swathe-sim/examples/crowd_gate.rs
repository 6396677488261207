//! A crowd follows a flow field to a gate, which shuts, and so takes the other. It prints the map now and then.

use swathe::prelude::*;
use swathe_sim::motion::Position;
use swathe_sim::path::{self, Agent, FlowField, Follow, Map};

fn draw(world: &World) -> swathe::Result {
    let map = world.resource::<Map>()?;
    let mut rows: Vec<Vec<_>> = map
        .rows()
        .map(|row| row.iter().map(|&cost| if cost == Map::WALL { '#' } else { '.' }).collect())
        .collect();
    for cell in world.query_ref::<&Position>().iter().map(|position| map.cell_at(position.0)) {
        rows[cell.y as usize][cell.x as usize] = 'o';
    }
    rows.iter().for_each(|row| println!("{}", String::from_iter(row)));
    println!();
    Ok(())
}

fn main() -> swathe_sim::Result {
    let (mut world, mut map) = (World::new(), Map::new(48, 12)?);
    map.fill((24, 3), (24, 8), Map::WALL);
    let field = world.spawn(FlowField::to([(43, 2)]));
    world.spawn_batch((0..40).map(|number| {
        (Position(map.centre((number / 4, number % 4))), Agent::new(0.4), Follow(field))
    }));
    world.insert_resource(map);
    world.insert_resource(Time::fixed(60));

    let mut schedule = Schedule::new().add(path::systems());
    for tick in 1..=1500 {
        if tick == 400 {
            world.resource_mut::<Map>()?.fill((24, 0), (24, 2), Map::WALL);
        }
        schedule.run(&mut world)?;
        if tick % 375 == 0 {
            draw(&world)?;
        }
    }
    Ok(())
}
