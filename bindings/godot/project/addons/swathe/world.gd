class_name SwatheWorld
extends SwatheCore
## Ticks its entities, and draws those that have a Look with one MultiMesh for each mesh.
##
## Every position is in this node's own space. Names that start with _swathe, in any case, are the add-on's own.

## Sent once in a tick in which any entity's Health.now has fallen to 0. They are gone by then.
signal died(ids: PackedInt64Array, positions: PackedVector3Array)
## Sent after each tick.
signal ticked

## Which end of a tie moves the other.
enum Leader { ENTITY, NODE }

const _SwathePainter := preload("painter.gd")

## What entities look like. Without one, they get a plain shape.
@export var mesh: Mesh:
	set(value):
		mesh = value
		_swathe_dress()

@export_group("Drawing")
## The meshes for a Look.mesh of 1, 2 and so on. Assign a whole array to change them.
@export var more_meshes: Array[Mesh] = []:
	set(value):
		more_meshes = value
		_swathe_dress()
## Scales every mesh.
@export var mesh_scale: float = 1.0:
	set(value):
		mesh_scale = value
		_swathe_dress()
## Turns the meshes round, for models whose front is +Z, as in glTF.
@export var use_model_front: bool = false:
	set(value):
		use_model_front = value
		_swathe_dress()
## Sends each Look.color. A mesh's own material shows it if it uses the vertex colour as albedo.
@export var use_colors: bool = true
## Whether the entities cast shadows.
@export var cast_shadows: bool = true
## Leaves out what the camera cannot see, while only one viewport shows this node's world.
@export var cull: bool = true
## How far outside the view entities are still drawn, for their shadows.
@export var cull_margin: float = 2.0

@export_group("Ticking")
## Whether it ticks by itself. If not, call [method tick].
@export var running: bool = true
## The ticks in a second of the game's time.
@export_range(1, 1000) var ticks_per_second: int = 60:
	set(value):
		_swathe_set_rate(value)
	get:
		return roundi(1.0 / get_resource_field("Time.dt"))
## If a frame needs more ticks than this, the simulation slows down. With 0, it keeps up down to 30 frames a second.
@export_range(0, 64) var max_ticks_per_frame: int = 0
## The number of threads, or 0 for every core. No result depends on it.
@export_range(0, 1024) var threads: int = 0:
	set(value):
		if _swathe_set_threads(value):
			threads = value
## Chooses where new entities are scattered.
@export var random_seed: int = 0

var _swathe_painter: _SwathePainter
## The part of a tick that has passed since the last one.
var _swathe_part: float = 1.0
## The node of each tied entity, by who leads.
var _swathe_ties: Array[Dictionary] = [{}, {}]
## Whether a save or a snapshot has been put in.
var _swathe_has_state := false


# Notifications reach every script in a chain, so a user's own _ready and _process need no super().
func _notification(what: int) -> void:
	if what == NOTIFICATION_POST_ENTER_TREE and _swathe_painter == null:
		_swathe_painter = _SwathePainter.new()
		add_child(_swathe_painter, false, INTERNAL_MODE_FRONT)
		_swathe_dress()
		_swathe_begin()
		set_process_internal(true)
	elif what == NOTIFICATION_INTERNAL_PROCESS:
		_swathe_advance(get_process_delta_time())
		draw()


## Runs one tick now.
func tick() -> void:
	var leaders := _swathe_tied(Leader.NODE)
	for id: int in leaders:
		if contains(id) and is_inside_tree() and leaders[id].is_inside_tree():
			write([id], "Position", to_local(leaders[id].global_position))
	var dead := _swathe_tick()
	if not dead[0].is_empty():
		died.emit(dead[0], dead[1])
	ticked.emit()


## Brings the MultiMeshes and the tied nodes up to date. Each frame does this by itself.
func draw() -> void:
	if not is_inside_tree() or _swathe_painter == null:
		return
	var lag: float = (1.0 - _swathe_part) * get_resource_field("Time.dt")
	var followers := _swathe_tied(Leader.ENTITY)
	for id: int in followers:
		var stance: Variant = _swathe_stance(id, lag)
		var node: Node3D = followers[id]
		if stance != null and node.is_inside_tree():
			var placed: Transform3D = global_transform * stance
			var turned := placed.basis.orthonormalized()
			if use_model_front:
				turned *= Basis(Vector3.UP, PI)
			node.global_transform = Transform3D(turned.scaled_local(node.global_basis.get_scale()), placed.origin)
	if is_visible_in_tree():
		var planes: Array[Plane] = []
		if cull:
			planes = _swathe_painter.planes(cull_margin)
		var hidden := PackedInt64Array(followers.keys() + _swathe_tied(Leader.NODE).keys())
		_swathe_painter.paint(_swathe_pack(planes, lag, use_colors, hidden), use_colors, cast_shadows)


## Ties an entity to a node, which is then drawn in its place. Either the node is moved to the entity in each
## frame, or the entity to the node before each tick.
func tie(id: int, node: Node3D, leader: Leader = Leader.ENTITY) -> bool:
	if node == null or _swathe_stance(id, 0.0) == null:
		_swathe_fail("tie", "it takes a living entity that has a `Position`, and a node")
		return false
	untie(id)
	_swathe_ties[leader][id] = node
	return true


## Ends a tie. Freeing the node does so too.
func untie(id: int) -> void:
	for ties in _swathe_ties:
		ties.erase(id)


## The MultiMeshInstance3D of a mesh, for its layers or a material. It is null outside the tree.
func get_instance(index: int = 0) -> MultiMeshInstance3D:
	if _swathe_painter == null or index < 0 or index >= _swathe_painter.get_child_count():
		return null
	return _swathe_painter.get_child(index)


func _swathe_advance(delta: float) -> void:
	if not running or not _swathe_is_prepared():
		_swathe_part = 1.0
		return
	_swathe_part += delta * ticks_per_second
	var due := floori(_swathe_part)
	_swathe_part -= due
	var most := max_ticks_per_frame if max_ticks_per_frame > 0 else maxi(2, ceili(ticks_per_second / 30.0))
	for _each in mini(due, most):
		if running:
			tick()


func _swathe_tied(leader: Leader) -> Dictionary:
	var ties := _swathe_ties[leader]
	for id: int in ties.keys():
		if not is_instance_valid(ties[id]):
			ties.erase(id)
	return ties


## For a snapshot to keep.
func _swathe_copy_ties() -> Array[Dictionary]:
	return _swathe_ties.duplicate(true)


## Follows a restore or a load, after which an id may be another entity's. The ties are those of the snapshot, if it is of
## this node.
func _swathe_replaced(ties: Variant) -> void:
	_swathe_ties.assign([{}, {}] if ties == null else ties.duplicate(true))
	_swathe_has_state = true
	_swathe_resume()


func _swathe_dress() -> void:
	if _swathe_painter == null:
		return
	var meshes: Array[Mesh] = []
	var boxes: Array[AABB] = []
	var stretches := PackedVector3Array()
	var lifts := PackedFloat32Array()
	for chosen: Mesh in [mesh] + more_meshes:
		var shown := chosen if chosen != null else _swathe_plain_mesh()
		meshes.append(shown)
		boxes.append(shown.get_aabb())
		stretches.append(mesh_scale * (Vector3(-1, 1, -1) if use_model_front and chosen != null else Vector3.ONE))
		lifts.append(mesh_scale * _swathe_lift(shown.get_aabb()))
	_swathe_painter.dress(meshes)
	_swathe_set_shapes(boxes, stretches, lifts)


## Spawns with the components of a kind of node, and the caller's over them.
func _swathe_add(amount: int, scattered: Dictionary, kind: Dictionary, components: Dictionary) -> PackedInt64Array:
	if scattered.is_empty():
		return PackedInt64Array()
	var all := scattered.merged(kind)
	for key: Variant in components:
		all.erase(key)
		all[key] = components[key]
	return spawn(amount, all)


# What the kinds of node override.


func _swathe_kind() -> String:
	return "SwatheWorld"


func _swathe_begin() -> void:
	pass


func _swathe_resume() -> void:
	pass


func _swathe_is_prepared() -> bool:
	return true


func _swathe_lift(_box: AABB) -> float:
	return 0.0


func _swathe_plain_mesh() -> Mesh:
	return _SwathePainter.dart()
