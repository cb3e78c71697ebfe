"""The names that a language or its standard library supplies, so that code can use them undefined."""

import builtins
import collections
import datetime
import io
import pathlib
import re
import threading

_PYTHON_TYPES = (str, bytes, int, float, dict, collections.Counter, collections.OrderedDict, set)
_PYTHON_LIBRARY_TYPES = (
    pathlib.Path,
    io.TextIOWrapper,
    datetime.datetime,
    datetime.timedelta,
    threading.Thread,
)
_GLOBALS = {
    "python": " ".join(dir(builtins)),
    "javascript": "fetch structuredClone queueMicrotask setImmediate atob btoa AbortController "
    "URL URLSearchParams TextEncoder TextDecoder Headers Request Response FormData Blob WebSocket Promise "
    "AggregateError Awaited NoInfer Omit",
    "go": "any clear comparable max min",
    # Those that projects carry a copy of, for systems that lack them.
    "c": "asprintf vasprintf snprintf vsnprintf getline getdelim getopt getopt_long memmem memrchr mempcpy "
    "memmove strdup strndup strnlen strlcpy strlcat strsep strtok_r strcasecmp strncasecmp strcasestr stpcpy "
    "strchrnul strerror strerror_r strptime strtoll strtoull strtonum timegm gmtime_r localtime_r setenv "
    "unsetenv mkstemp mkdtemp realpath reallocarray explicit_bzero arc4random clock_gettime gettimeofday "
    "inet_ntop inet_pton inet_aton basename dirname daemon pread pwrite qsort_r bool true false ssize_t",
}
# Only names of several words, as no other is followed to an object of unknown type.
_MEMBERS = {
    "python": " ".join(
        name for kind in (*_PYTHON_TYPES, *_PYTHON_LIBRARY_TYPES, re.Match) for name in dir(kind)
    ),
    "javascript": "toString toFixed toPrecision toJSON toISOString toLocaleString valueOf hasOwnProperty "
    "forEach indexOf lastIndexOf findIndex findLast flatMap toSorted toReversed startsWith endsWith charAt "
    "toLowerCase toUpperCase padStart padEnd trimStart trimEnd replaceAll matchAll localeCompare getTime "
    "getDate setDate getItem setItem removeItem addEventListener removeEventListener dispatchEvent "
    "addListener removeListener preventDefault querySelector getAttribute setAttribute appendChild",
    "go": "WriteString WriteByte WriteTo ReadFrom ReadByte ReadString WriteHeader ServeHTTP IsZero IsDir "
    "RLock RUnlock MarshalJSON UnmarshalJSON",
    "rust": "is_empty is_some is_none is_ok is_err is_dir is_file as_str as_ref as_mut as_bytes as_slice "
    "as_path to_string to_owned to_vec to_str into_iter iter_mut into_inner get_mut contains_key push_str "
    "starts_with ends_with unwrap_or and_then map_err file_name write_all",
}


def is_standard_global(name: str, family: str) -> bool:
    return name in _GLOBALS.get(family, "").split()


def is_standard_member(name: str, family: str) -> bool:
    return name in _MEMBERS.get(family, "").split()
