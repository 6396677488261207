class_name SwatheFlock
extends SwatheWorld
## Boids that flock in a cube around this node. One that leaves it comes back on the other side.

## The number of boids at the start.
@export var count: int = 2000
## The side of the cube. With 0, it starts so large that each boid has 16 neighbours.
@export var size: float = 0.0:
	set(value):
		size = value
		if _swathe_sized:
			set_resource_field("Flock.size", value if value != 0.0 else _swathe_flock_size(count) * radius)
	get:
		return get_resource_field("Flock.size") if _swathe_sized else size

@export_group("Rules")
## How far a boid sees.
@export var radius: float = 1.0:
	set(value):
		set_resource_field("Flock.radius", value)
	get:
		return get_resource_field("Flock.radius")
## The distance within which boids push one another away.
@export var spacing: float = 0.7:
	set(value):
		set_resource_field("Flock.spacing", value)
	get:
		return get_resource_field("Flock.spacing")
## The strength of that push.
@export var separation: float = 16.0:
	set(value):
		set_resource_field("Flock.separation", value)
	get:
		return get_resource_field("Flock.separation")
## How fast a boid takes on the mean velocity of its neighbours.
@export var alignment: float = 1.25:
	set(value):
		set_resource_field("Flock.alignment", value)
	get:
		return get_resource_field("Flock.alignment")
## How hard it steers for their centre.
@export var cohesion: float = 16.0:
	set(value):
		set_resource_field("Flock.cohesion", value)
	get:
		return get_resource_field("Flock.cohesion")
## The least speed.
@export var min_speed: float = 1.5:
	set(value):
		set_resource_field("Flock.min_speed", value)
	get:
		return get_resource_field("Flock.min_speed")
## The greatest speed.
@export var max_speed: float = 3.0:
	set(value):
		set_resource_field("Flock.max_speed", value)
	get:
		return get_resource_field("Flock.max_speed")

var _swathe_sized := false


## Adds boids at random places. The components, as for [method SwatheCore.spawn], go over their own.
func add(amount: int, components: Dictionary = {}) -> PackedInt64Array:
	return _swathe_add(amount, _swathe_scatter_boids(amount, random_seed), {"Boid": {}, "Look": {}}, components)


func _swathe_kind() -> String:
	return "SwatheFlock"


func _swathe_begin() -> void:
	if not _swathe_has_state:
		set_resource_field("Flock.size", size if size != 0.0 else _swathe_flock_size(count) * radius)
		add(count)
	_swathe_sized = true
