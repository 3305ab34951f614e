/* Exports a library's private decomposition. LIBRARY is the path of its C file. */
#include LIBRARY

/* Writes each part as `words` words of magnitude and one of sign. */
void split(uint64_t *out, size_t words, const uint8_t *k, int into_odd)
{
    uint64_t scalar[SCALAR_WORDS];
    scalar_part parts[PARTS];
    (void)load_multiplier(scalar, k);
    split_scalar(parts, scalar, into_odd);
    for (size_t j = 0; j < PARTS; j++) {
        for (size_t i = 0; i < words; i++) *out++ = i < PART_WORDS ? parts[j].magnitude[i] : 0;
        *out++ = parts[j].is_negative;
    }
}
