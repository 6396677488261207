extends SceneTree
## How many boids Swathe ticks and packs in the time that GDScript takes for a thousand.
##
##     godot --headless --path bindings/godot/project --script bench/race.gd

const PlainFlock := preload("plain_flock.gd")
const COUNT := 1000


func _initialize() -> void:
	await process_frame
	for threads: int in [1, OS.get_processor_count()]:
		# Each round times both, and corrects the count by their ratio.
		var count := COUNT * 100
		var rounds: Array[Array] = []
		for _round in 9:
			var budget := _time_plain()
			var flock := _flock(count, threads)
			count = int(count * budget / _time(flock.tick, flock.draw))
			flock.free()
			rounds.append([count, budget])
		rounds.sort()
		print("threads %d: %d boids in the %.2f ms that GDScript takes for %d" % ([threads] + rounds[4] + [COUNT]))
	quit()


func _time_plain() -> float:
	var flock := _flock(COUNT, 1)
	var ids := flock.find(["Boid"])
	var plain := PlainFlock.new(flock.read(ids, "Position"), flock.read(ids, "Velocity"), flock.size)
	flock.free()
	return _time(plain.tick.bind(1.0 / 60.0), plain.draw)


func _flock(count: int, threads: int) -> SwatheFlock:
	var flock := SwatheFlock.new()
	flock.count = count
	flock.threads = threads
	flock.running = false
	flock.use_colors = false
	root.add_child(flock)
	return flock


## The median milliseconds of the first 21 frames.
func _time(tick: Callable, draw: Callable) -> float:
	var times: Array[float] = []
	for _frame in 21:
		var start := Time.get_ticks_usec()
		tick.call()
		draw.call()
		times.append((Time.get_ticks_usec() - start) / 1000.0)
	times.sort()
	return times[10]
