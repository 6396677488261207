extends Node3D
## A crowd that walks to a flag, and a flock above it.

const HELP := "Left click: move the flag    Right click: strike    S: snapshot    R: restore\n%d agents, %d fallen"

var _fallen := 0
var _saved: SwatheSnapshot

@onready var _crowd: SwatheCrowd = $Crowd
@onready var _flock: SwatheFlock = $Flock


func _ready() -> void:
	var agents := _crowd.find(["Agent"])
	_crowd.insert(agents, {"Health.now": 1.0})
	_crowd.died.connect(func(ids: PackedInt64Array, _positions: PackedVector3Array) -> void: _fallen += ids.size())
	_dye(_crowd, agents, 0.98)
	_dye(_flock, _flock.find(["Boid"]), 0.5)


func _process(_delta: float) -> void:
	$Help.text = HELP % [_crowd.find(["Agent"]).size(), _fallen]


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.pressed:
		var camera: Camera3D = $Camera
		var at: Variant = Plane.PLANE_XZ.intersects_ray(camera.position, camera.project_ray_normal(event.position))
		if at != null and event.button_index == MOUSE_BUTTON_LEFT:
			$Flag.position = at + Vector3.UP * 2.0
		elif at != null and event.button_index == MOUSE_BUTTON_RIGHT:
			_crowd.write(_crowd.within(at, 3.0), "Health.now", 0.0)
	elif event is InputEventKey and event.pressed and event.keycode == KEY_S:
		_saved = _crowd.snapshot()
	elif event is InputEventKey and event.pressed and event.keycode == KEY_R and _saved != null:
		_crowd.restore(_saved)


func _dye(world: SwatheWorld, ids: PackedInt64Array, hue: float) -> void:
	var colors := PackedColorArray()
	for _each in ids.size():
		colors.append(Color.from_hsv(fmod(hue + randf() * 0.12, 1.0), 0.65, 1.0))
	world.write(ids, "Look.color", colors)
