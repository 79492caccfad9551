AC_INIT([opscope], [1.0.0])
AC_CONFIG_SRCDIR([src/base/vec.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AC_PROG_RANLIB
AC_SYS_LARGEFILE
PKG_PROG_PKG_CONFIG

# Every missing dependency is named in one message, with its Debian package.
missing=
lacks() {
    package=`$AWK -v sign="$1:$2" '$3 == sign { print $2 }' "$srcdir/build-aux/packages"`
    missing="$missing
  $2 (Debian and Ubuntu: $package)"
}
AS_IF([test -z "$PKG_CONFIG"], [lacks command pkg-config])
m4_define([NEED], [PKG_CHECK_MODULES([$1], [$2], [], [lacks library $2])])
NEED([NCURSES], [ncursesw])
NEED([PROTOBUF_C], [libprotobuf-c])
NEED([PCRE2], [libpcre2-8])
NEED([TERMKEY], [termkey])
NEED([ZLIB], [zlib])
NEED([NGHTTP2], [libnghttp2])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.31], [], [lacks library sqlite3])
# The tarball holds the files that protoc-c makes.
AC_CHECK_PROGS([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C" && test ! -f "$srcdir/proto/tf_graph.pb-c.c"], [lacks command protoc-c])
AS_IF([test -n "$missing"], [AC_MSG_ERROR([these are needed to build opscope:$missing])])

AC_ARG_WITH([isal], [AS_HELP_STRING([--without-isal], [inflate with zlib even if ISA-L is found])])
AS_IF([test "x$with_isal" != xno],
      [PKG_CHECK_MODULES([ISAL], [libisal],
                         [AC_DEFINE([HAVE_ISAL], [1], [ISA-L inflates gzip input.])], [:])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
                  [lacks library cmocka; AC_MSG_NOTICE([make check will need:$missing])])
# The system's Python comes first: the tests import modules from its packages.
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
