/* usage: replay TARGET FILE...
 * Runs a target on files, with every option and writer, and without libFuzzer. Prints how many of
 * them loaded as profiles. */
#include "fuzz.h"

#include "base/buf.h"

int main(int argc, char **argv)
{
    const struct fuzz_target *target = fuzz_start(argv[1]);
    fuzz_thorough = true;
    for (int i = 2; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        FILE *in = fopen(argv[i], "re");
        fuzz_require(in, "the file can be read");
        struct buf content = {0};
        for (int c; (c = getc(in)) != EOF;)
            buf_putc(&content, (char)c);
        fclose(in);
        target->run(target, (struct bytes){(const uint8_t *)buf_text(&content), content.n});
        buf_free(&content);
    }
    printf("%zu\n", fuzz_profiles_exercised);
    return 0;
}
