"""A library's name, which prefixes its files and symbols. It must not take a name that other code has."""

import re

from ecgen.errors import InputError, excerpt

_MAX_LENGTH = 64

# With `-I DIR`, N.h would hide a header of this name: those of C, of POSIX, and of compilers and systems.
_SYSTEM_HEADER = re.compile(
    r"""assert|complex|ctype|errno|fenv|float|inttypes|iso646|limits|locale|math|setjmp|signal|string|tgmath|threads
    |std(align|arg|atomic|bit|bool|ckdint|countof|def|int|io|lib|noreturn)|time|uchar|wchar|wctype
    |aio|cpio|dirent|dlfcn|endian|fcntl|fmtmsg|fnmatch|ftw|glob|grp|iconv|langinfo|libgen|libintl|monetary|mqueue|ndbm
    |netdb|nl_types|poll|pthread|pwd|regex|sched|search|semaphore|spawn|strings|syslog|tar|termios|unistd|utime|utmpx
    |wordexp|alloca|arm_(acle|neon|sve)|availability|byteswap|cpuid|crtdefs|crypt|elf|err|error|features|getopt|io
    |\w*intrin|link|malloc|memory|mm_malloc|process|sal|syscall|targetconditionals|ucontext|unwind|vadefs|vcruntime
    |windows""",
    re.VERBOSE | re.IGNORECASE,
)

# A default name gives way to a well-known library: its N_ecdh or its N.h would replace theirs with no link error.
# libsecp256k1 has the first, and GmSSL the second.
_OTHER_SPELLINGS = {"secp256k1": "k256", "sm2": "sm2p256v1"}
# A curve file may be named after any of these. They are prefixes of exported symbols, or names of headers.
_WELL_KNOWN_LIBRARY = re.compile(
    r"""bearssl|blst|botan|br|crypto|decaf(_\d+)?|ec|ec_key|ecc|gcry|gcrypt|gmp|gnutls|mbedtls|mcl|monocypher|mpn|mpz
    |nettle|openssl|ossl|psa|relic|sm9|sm2_z256|sodium|tomcrypt|uecc|wc|wolfssl""",
    re.VERBOSE | re.IGNORECASE,
)


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise InputError(
            f"the name {excerpt(name)} is no C identifier: use letters, digits and _, no digit first"
        )
    if len(name) > _MAX_LENGTH:
        raise InputError(f"the name {excerpt(name)} is longer than {_MAX_LENGTH} characters")
    if name.lower() in ("makefile", "gnumakefile"):
        raise InputError(f"make would try to build its own {name} from {name}.c; choose another name")
    # With underscores in front, the file has another name, but its include guard is the system header's.
    if _SYSTEM_HEADER.fullmatch(header := name.lstrip("_").lower()):
        raise InputError(f"the name {name} would hide the system header <{header}.h>; choose another")


def default_library_name(subject: str) -> str:
    """The name of a library for a prime or a curve of this name, which may come from a file."""
    name = re.sub(r"^(?=[0-9])", "curve", re.sub(r"[^A-Za-z0-9_]", "_", subject))
    name = _OTHER_SPELLINGS.get(name.lower(), name)
    if name.lower().startswith("secp256k1_"):  # libsecp256k1 has headers such as secp256k1_ecdh.h
        name = "k256" + name[len("secp256k1") :]
    if _WELL_KNOWN_LIBRARY.fullmatch(name) or _SYSTEM_HEADER.fullmatch(name.lstrip("_")):
        name = f"curve_{name}"
    try:
        check_name(name)
    except InputError as error:
        raise InputError(f"{error} (give the library a name with --name)") from None
    return name
