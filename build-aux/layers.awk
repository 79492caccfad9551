# usage: awk -f layers.awk src/LAYER/FILE...
# Fails on an include that runs against the layers.
BEGIN {
    count = split("base syntax model load analysis query advise report capture explore tui cli", names)
    for (i = 1; i <= count; i++)
        height[names[i]] = i
}

function refuse(why) {
    printf "%s:%d: %s\n", FILENAME, FNR, why
    failed = 1
}

FNR == 1 {
    split(FILENAME, parts, "/")
    layer = parts[2]
    if (!(layer in height))
        refuse("src/" layer " is not in the list of layers")
}

/^[ \t]*#[ \t]*include/ && (layer in height) {
    split($0, parts, /["<>]/)
    header = folder = parts[2]
    sub(/\/.*/, "", folder)
    if (header ~ /curses|termkey|(^|\/)term\.h$/) {
        if (layer != "tui")
            refuse("only tui may include " header)
    } else if (header ~ /\.\.\//) {
        refuse("write " header " as layer/file.h")
    } else if (folder in height) {
        if (height[folder] > height[layer])
            refuse(layer " may not include " header ", which is in a higher layer")
    } else if (/include[ \t]*"/ && folder != "proto" && header != "config.h") {
        refuse("write " header " as layer/file.h")
    }
}

END { exit failed }
