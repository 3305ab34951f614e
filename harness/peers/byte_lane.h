/* The lane of an adapter whose library takes and gives the bytes of `struct input` as they are. */

struct lane {
    struct input in;
    _Alignas(8) uint8_t out[POINT_BYTES];
};

static int load(struct lane *lane, const struct input *input)
{
    lane->in = *input;
    return 1;
}

static void store(uint8_t *point, const struct lane *lane)
{
    memcpy(point, lane->out, POINT_BYTES);
}
