"""``update: random``: a kernel that writes each tick's schedule, with a segment for each neuron."""

from flownet.engine.compiled.kernel import Floats, Int32s, Kernel, Words


@Kernel
def shuffle(
    count: int,
    first: int,
    draws: Floats,
    node_at: Int32s,
    routines: Words,
    buckets: Words,
    segments: Words,
) -> None:
    """Order the slots from ``first`` on by their draws, and those with equal draws by node.

    The draws are uniform, so a bucket sort leaves each about one place from its own.
    """
    for bucket in range(count + 1):
        buckets[bucket] = 0
    for slot in range(first, first + count):
        buckets[min(int(draws[slot] * count), count - 1) + 1] += 1
    for bucket in range(count):
        buckets[bucket + 1] += buckets[bucket]
    for slot in range(first, first + count):
        bucket = min(int(draws[slot] * count), count - 1)
        segments[3 * buckets[bucket] + 1] = slot
        buckets[bucket] += 1

    for turn in range(1, count):
        slot, place = segments[3 * turn + 1], turn
        while place > 0:
            other = segments[3 * place - 2]
            if (draws[other], node_at[other]) < (draws[slot], node_at[slot]):
                break
            segments[3 * place + 1] = other
            place -= 1
        segments[3 * place + 1] = slot
    for turn in range(count):
        segments[3 * turn] = routines[segments[3 * turn + 1]]
