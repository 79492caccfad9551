# Turns a .proto file into constants for the wire readers, so that field numbers are stated once:
# field `name = 1` of `message NodeDef` becomes F_NodeDef_name. Messages must not nest, and each
# field stands on its own line.
BEGIN { print "#pragma once\nenum {" }
{ sub(/\/\/.*/, "") }
$1 == "message" { message = $2 }
$1 == "enum" { in_enum = 1 }
!in_enum && message != "" && match($0, /[A-Za-z_0-9]+ = [0-9]+/) {
    print "    F_" message "_" substr($0, RSTART, RLENGTH) ","
}
/}/ { in_enum = 0 }
END { print "};" }
