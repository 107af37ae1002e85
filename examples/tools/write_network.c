/* write-network SIZE -o FILE: writes a function that sorts SIZE numbers without a loop. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    FILE *out = argc == 4 ? fopen(argv[3], "w") : NULL;
    if (out == NULL) {
        fputs("usage: write-network SIZE -o FILE\n", stderr);
        return 2;
    }
    int size = (int)strtol(argv[1], nullptr, 10);
    fprintf(out, "#include \"sort.h\"\n\nvoid sort%d(int *v)\n{\n", size);
    /* Odd-even transposition: as many rounds as there are numbers. */
    for (int round = 0; round < size; round++) {
        for (int i = round % 2; i + 1 < size; i += 2)
            fprintf(out, "    order_pair(&v[%d], &v[%d]);\n", i, i + 1);
    }
    fputs("}\n", out);
    return fclose(out) != 0;
}
