extends SceneTree
## How many boids Swathe ticks and packs in the time that GDScript takes for a thousand.
##
##     godot --headless --path bindings/godot/project --script bench/race.gd

const PlainFlock := preload("plain_flock.gd")
const COUNT := 1000


func _initialize() -> void:
	await process_frame
	var flock := _flock(COUNT, 1)
	var ids := flock.find(["Boid"])
	var plain := PlainFlock.new(flock.read(ids, "Position"), flock.read(ids, "Velocity"), flock.size)
	flock.free()
	var budget := _time(plain.tick.bind(1.0 / 60.0), plain.draw)
	print("GDScript: %d boids in %.2f ms" % [COUNT, budget])
	for threads: int in [1, OS.get_processor_count()]:
		var count := COUNT * 100
		var best := 0
		for _round in 5:
			flock = _flock(count, threads)
			var time := _time(flock.tick, flock.draw)
			flock.free()
			if time <= budget:
				best = maxi(best, count)
			count = int(count * budget / time * 0.98)
		print("Swathe, threads %d: %d boids, %.0f times as many" % [threads, best, float(best) / COUNT])
	quit()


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
