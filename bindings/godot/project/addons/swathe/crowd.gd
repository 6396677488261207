class_name SwatheCrowd
extends SwatheWorld
## Agents that walk on the level ground at this node's height, to a goal and around the level's obstacles.

## Sent when the obstacles have been found. The crowd waits for the first time.
signal scanned

const _SwatheScanner := preload("scanner.gd")
const _SWATHE_MOST_CELLS := 4096

## The number of agents at the start.
@export var count: int = 500
## Where they walk to. It may move.
@export var goal: Node3D:
	set(value):
		goal = value
		if _swathe_goal != 0:
			untie(_swathe_goal)
			if goal != null:
				tie(_swathe_goal, goal, Leader.NODE)
## Where they walk to without a [member goal].
@export var goal_position: Vector3 = Vector3.ZERO:
	set(value):
		goal_position = value
		if _swathe_goal != 0:
			write([_swathe_goal], "Position", value)
	get:
		return read([_swathe_goal], "Position")[0] if contains(_swathe_goal) else goal_position
## The X and Z where they can walk.
@export var area: Rect2 = Rect2(-32, -32, 64, 64)
## Where new agents are scattered. Without a size, it is all of [member area].
@export var spawn_area: Rect2 = Rect2()
## The speed of each new agent. For those that exist, write Walker.speed.
@export var speed: float = 3.0
## The radius of each new agent. For those that exist, write Agent.radius.
@export var radius: float = 0.3

@export_group("Obstacles")
## The width of a cell of the map. Any obstacle in a cell blocks all of it.
@export var cell_size: float = 0.5
## The physics layers of the obstacles. Character bodies and rigid bodies never count.
@export_flags_3d_physics var obstacle_mask: int = 1
## Anything lower than this is walked over.
@export var step_height: float = 0.3
## Anything higher than this is walked under.
@export var clearance: float = 2.0

var _swathe_goal := 0
var _swathe_prepared := false
## The physics frames until a scan. New shapes, and those of CSG nodes, take two to be found.
var _swathe_wait := 0
## Whether a scan was asked for. The first one is not, so it gives way to a map that has been set or loaded.
var _swathe_rescan := false


func _notification(what: int) -> void:
	if what == NOTIFICATION_INTERNAL_PHYSICS_PROCESS:
		_swathe_wait -= 1
		if _swathe_wait <= 0:
			set_physics_process_internal(false)
			if _swathe_rescan or not _swathe_has_own_map():
				_swathe_map(obstacle_mask)
			_swathe_prepared = true
			scanned.emit()


## Adds agents at random places. The components, as for [method SwatheCore.spawn], go over their own.
func add(amount: int, components: Dictionary = {}) -> PackedInt64Array:
	var where := spawn_area.abs() if spawn_area.size != Vector2.ZERO else area.abs()
	var kind := {"Agent.radius": radius, "Walker.speed": speed, "Walker.turn_rate": 8.0, "Follow": get_goal(), "Look": {}}
	return _swathe_add(amount, _swathe_scatter_agents(amount, where, random_seed), kind, components)


## The entity of the crowd's own goal, which [member goal] or [member goal_position] moves.
func get_goal() -> int:
	if not contains(_swathe_goal):
		_swathe_goal = add_goal(goal_position)
		goal = goal
	return _swathe_goal


## Makes another goal, and returns its entity. Write its Position to move it.
func add_goal(at: Vector3) -> int:
	return spawn(1, {"Destination": {}, "Position": at})[0]


## Sends agents to a goal, from [method add_goal] or [method get_goal].
func send(ids: PackedInt64Array, to: int) -> bool:
	if to not in find(["Destination"]):
		_swathe_fail("send", "%d is not the id of a goal" % to)
		return false
	return insert(ids, {"Follow": to})


## Looks for the obstacles again, within three physics frames. Call it when the level has changed.
func scan() -> void:
	_swathe_rescan = true
	_swathe_wait = 3
	set_physics_process_internal(true)


func _swathe_map(mask: int) -> void:
	var cells := (area.size.abs() / cell_size).ceil()
	if not (cells.x >= 1 and cells.y >= 1 and cells.x <= _SWATHE_MOST_CELLS and cells.y <= _SWATHE_MOST_CELLS):
		_swathe_fail("scan", "each side of `area` has to be 1 to %d times `cell_size`, which is %s" % [_SWATHE_MOST_CELLS, cell_size])
		return
	if not step_height < clearance:
		_swathe_fail("scan", "`step_height` has to be less than `clearance`")
		return
	var corner := area.abs().position
	var lowest := global_transform.translated_local(Vector3(corner.x, step_height, corner.y))
	var cell := Vector3(cell_size, clearance - step_height, cell_size)
	var costs := _SwatheScanner.new(lowest, cell, Vector2i(cells)).scan(get_world_3d(), mask)
	if not costs.has(1):
		_swathe_fail("scan", "every cell is blocked; put this node on top of the floor, or raise `step_height`")
	set_map(costs, int(cells.x), corner, cell_size)


func _swathe_kind() -> String:
	return "SwatheCrowd"


func _swathe_begin() -> void:
	if not _swathe_has_own_map() and not _swathe_has_state:
		_swathe_map(0)
		_swathe_call_map_blank()
	if not _swathe_has_state:
		add(count)
	scan()
	_swathe_rescan = false


func _swathe_resume() -> void:
	# The crowd's own goal is the first that was made.
	var goals := find(["Destination"])
	if _swathe_goal not in goals:
		goals.sort()
		_swathe_goal = 0 if goals.is_empty() else goals[0]
	goal = goal


func _swathe_is_prepared() -> bool:
	return _swathe_prepared


func _swathe_lift(box: AABB) -> float:
	return -box.position.y


func _swathe_plain_mesh() -> Mesh:
	var capsule := CapsuleMesh.new()
	capsule.radius = radius * 0.8
	capsule.height = radius * 4.0
	capsule.radial_segments = 8
	capsule.rings = 2
	return capsule
