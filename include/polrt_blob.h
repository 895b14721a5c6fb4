/* The blob format, shared by polc's writer and libpolrt's reader. It is not installed: programs use polrt.h.
 *
 * A blob is a header and then sections, each an array of one record type on an 8-byte boundary. It is little-endian
 * and has no pointers: records name each other by index. docs/blob.md says how the parts work together. */
#ifndef POLRT_BLOB_H
#define POLRT_BLOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define BLOB_MAGIC "\x89POLC\r\n\x1a"
#define BLOB_VERSION 2U
#define BLOB_MAX_PATTERNS 500000U
#define BLOB_MAX_CONDITION_DEPTH 8U

/* An offset into BLOB_STRINGS, where it ends in NUL. 0 is the empty string, and stands for "absent". */
typedef uint32_t blob_string;

struct blob_range {
    uint32_t first, count;
};

enum blob_section {
    BLOB_STRINGS,     /* char */
    BLOB_POLICIES,    /* struct blob_policy */
    BLOB_RULES,       /* struct blob_rule, in the order written */
    BLOB_EXTRAS,      /* struct blob_extra */
    BLOB_CONDITIONS,  /* struct blob_condition */
    BLOB_PATTERNS,    /* struct blob_pattern; those of rules are in the order of their rules */
    BLOB_RULE_IDS,    /* uint32_t */
    BLOB_INDEXES,     /* struct blob_index, one for each enum blob_subject */
    BLOB_NODES,       /* struct blob_node; node 0 is an empty trie */
    BLOB_KEYS,        /* uint8_t: the byte that leads to each node, and BLOB_KEY_PADDING more */
    BLOB_LABELS,      /* uint8_t */
    BLOB_TARGETS,     /* uint32_t: pattern numbers */
    BLOB_FILTERS,     /* uint64_t */
    BLOB_REGEXES,     /* uint32_t: the pattern number of each regex */
    BLOB_REGEX_CODE,  /* uint8_t: all the regexes as pcre2_serialize_encode wrote them */
    BLOB_PROGRAMS,    /* uint32_t: the records of engine/programs/definition.h, or none. Version 1 ends before this */
    BLOB_ADMIN,       /* struct blob_admin, if the policy has that key */
    BLOB_SIEVES,      /* struct blob_sieve, one for each enum blob_subject */
    BLOB_CREDENTIALS, /* struct blob_credential */
    BLOB_SECTION_COUNT,
};

#define BLOB_KEY_PADDING 8U

/* Work that the engine can skip when no rule needs it. */
enum blob_use {
    BLOB_USES_PIPES = 1 << 0,        /* a stopping pattern has a | */
    BLOB_USES_PATHS = 1 << 1,        /* a stopping rule could apply to the target of a redirection */
    BLOB_USES_TEXT = 1 << 2,         /* there are command globs, substrings or regexes */
    BLOB_USES_CODE_SOURCES = 1 << 3, /* a condition has runs_output_of */
    BLOB_USES_ANY_OPERAND = 1 << 4,  /* one is led to by `paths`, whatever is done to them */
    BLOB_USES_ARGUMENTS = 1 << 5,    /* BLOB_SUBJECT_PROGRAM leads to one from an operand or an option's name */
};

struct blob_header {
    char magic[8];
    uint64_t checksum; /* of all that follows it */
    uint32_t version, size;
    uint64_t regex_checksum; /* of BLOB_REGEX_CODE, which PCRE2 does not check */
    uint32_t features;       /* enum polrt_feature */
    uint32_t uses;           /* enum blob_use */
    uint32_t default_action; /* enum polrt_decision */
    blob_string default_file;
    uint32_t default_line;
    blob_string notify_url, notify_platform;
    uint32_t notify_on;                             /* 1 << decision */
    struct blob_range entries;                      /* patterns: the walls */
    struct blob_range standing_rules;               /* rule ids: those that no pattern leads to */
    struct blob_range response_rules;               /* rule ids */
    struct blob_range path_conditions;              /* targets: all that BLOB_SUBJECT_TOUCHED can lead to */
    struct blob_range sections[BLOB_SECTION_COUNT]; /* offset in bytes, and number of records */
};

/* The key `admin`. */
struct blob_admin {
    uint32_t monitor, syslog; /* 0 or 1 */
    blob_string audit_folder;
};

/* The header of an older blob is shorter, by the sections that it lacks. */
static inline enum blob_section blob_section_count(const struct blob_header *header)
{
    return header->version == 1 ? BLOB_PROGRAMS : BLOB_SECTION_COUNT;
}

/* The commonest tools, for which `match.tool` is worked out in advance. */
enum blob_tool { BLOB_TOOL_EXEC, BLOB_TOOL_READ, BLOB_TOOL_WRITE, BLOB_TOOL_OTHER };

struct blob_policy {
    blob_string name, description, file;
    uint32_t line;
    int32_t priority;
    struct blob_range rules;
    struct blob_range patterns; /* `match` */
    uint8_t enabled;
    uint8_t tools;        /* 1 << enum blob_tool */
    uint8_t names_caller; /* `match` has agent or session */
    uint8_t unused;
};

enum blob_rule_flag {
    BLOB_RULE_ALWAYS = 1 << 0,
    BLOB_RULE_ONCE = 1 << 1,
    BLOB_RULE_ASK_AUDIT = 1 << 2,
    BLOB_RULE_ASK_HEADLESS_ONLY = 1 << 3,
    BLOB_RULE_EXPIRES = 1 << 4,
    BLOB_RULE_DEPTH = 1 << 5,
    BLOB_RULE_FAIL_OPEN = 1 << 6,
    BLOB_RULE_WOULD_ASK = 1 << 7, /* a deny that `unattended` made of an ask */
};

struct blob_rule {
    uint32_t policy, line;
    blob_string file, message;
    uint32_t extra;             /* extra 0 is all zero */
    uint32_t fields;            /* 1 << enum blob_field, for each that it has */
    struct blob_range patterns; /* by field */
    uint16_t action;            /* enum polrt_decision */
    uint16_t flags;             /* enum blob_rule_flag */
};

/* What few rules have. */
struct blob_extra {
    int64_t expires_at;
    uint64_t count_window_ms;
    uint32_t count_at_least;
    blob_string count_tool;
    uint32_t depth_min, depth_max;
    blob_string webhook_url;
    uint32_t webhook_timeout_ms;
};

/* One item of `keys`. It says where the value comes from, and never holds it. */
struct blob_credential {
    blob_string name, file;
    uint32_t line;
    blob_string path, command, git_user;
    blob_string hosts, headers, base_urls; /* a newline follows each item, and each host has a port */
};

/* The key that a pattern is written under. */
enum __attribute__((packed)) blob_field {
    BLOB_COMMAND_MATCHES,
    BLOB_COMMAND_CONTAINS,
    BLOB_COMMAND_REGEX,
    BLOB_COMMAND_NOT_MATCHES,
    BLOB_COMMAND_ENV_ASSIGNMENTS,
    BLOB_PATH_MATCHES,
    BLOB_PATH_NOT_MATCHES,
    BLOB_URL_MATCHES,
    BLOB_DOMAIN_MATCHES,
    BLOB_SESSION_MATCHES,
    BLOB_SESSION_NOT_MATCHES,
    BLOB_RESPONSE_MATCHES,
    BLOB_RESPONSE_NOT_MATCHES,
    BLOB_PARAM_MATCHES, /* `detail` is the parameter's name */
    BLOB_COMMAND,       /* stands for a whole condition, which `detail` numbers */

    BLOB_MATCH_AGENT,
    BLOB_MATCH_SESSION,
    BLOB_MATCH_TOOL,
    BLOB_ENTRY, /* `owner` is the enum polrt_list, and `detail` the file */

    /* Of a condition, in the order in which they are tried. `owner` is how many more of the same field follow. */
    BLOB_PROGRAM,
    BLOB_WITHOUT_PROGRAM,
    BLOB_SUBCOMMAND,
    BLOB_WITHOUT_SUBCOMMAND,
    BLOB_OPTIONS,
    BLOB_ANY_OPTION,
    BLOB_WITHOUT_OPTIONS,
    BLOB_OPERANDS,
    BLOB_ONLY_OPERANDS,
    BLOB_WITHOUT_OPERANDS,
    BLOB_PATHS,
    BLOB_READS,
    BLOB_WRITES,
    BLOB_DELETES,
    BLOB_TEXT,
    BLOB_WITHOUT_TEXT,
    BLOB_FOLDER,
    BLOB_UNDOABLE, /* "work" or "all". It always holds, and bears on what becomes of the rule */
    BLOB_FIELD_COUNT,
};

#define BLOB_BIT(field) (1U << (field))

/* How a pattern's text is read. */
enum __attribute__((packed)) blob_form {
    BLOB_EXACT,     /* plain text, whole */
    BLOB_GLOB,      /* whole; *, ? and classes stop at a slash, and ** does not */
    BLOB_SHALLOW,   /* likewise, but there is no **, and a class may hold a slash */
    BLOB_PIECES,    /* the text between stars, in order, anywhere */
    BLOB_PREFIX,    /* all but the last star is a plain prefix; failing that, BLOB_SHALLOW */
    BLOB_WILDCARD,  /* whole; * and ? match anything */
    BLOB_SUBSTRING, /* plain text, anywhere */
    BLOB_REGEX,     /* `detail` numbers it */

    /* Path globs of a condition: the path is the one named, is it or lies under it, is it or a parent, or is none. */
    BLOB_IS,
    BLOB_INSIDE,
    BLOB_ABOVE,
    BLOB_OUTSIDE,
    BLOB_FORM_COUNT,
};

enum blob_pattern_flag {
    BLOB_CASELESS = 1 << 0,
    BLOB_FROM_HOME = 1 << 1, /* a path that was written with ~, which `text` leaves out */
    BLOB_RELATIVE = 1 << 2,  /* a path from the working folder or, in a condition, from the project's root */
    BLOB_PIPED = 1 << 3,     /* a glob or regex with a | */
    BLOB_CATCH_ALL = 1 << 4, /* it has no literal text, so it names nothing */
    BLOB_QUOTED = 1 << 5,    /* a regex whose text is to be taken literally */
    BLOB_UNICODE = 1 << 6,   /* a regex that must see characters, not bytes */
    BLOB_PLAIN = 1 << 7,     /* a path of a condition that has no wildcard */
};

struct blob_pattern {
    blob_string text, written; /* as it is matched, and as its author wrote it */
    uint32_t length;           /* of `text` */
    uint32_t owner;            /* its rule, unless the field says otherwise */
    uint32_t line, detail;
    uint8_t field;    /* enum blob_field */
    uint8_t form;     /* enum blob_form */
    uint8_t flags;    /* enum blob_pattern_flag */
    uint8_t commands; /* how many a granting pattern spells out, if it is compound */
};

/* Whether no index leads to it, since another pattern of its rule does all its work. `detail` is 1 + that one's number.
 */
static inline bool blob_pattern_is_dropped(const struct blob_pattern *pattern)
{
    return pattern->field <= BLOB_DOMAIN_MATCHES && pattern->form != BLOB_REGEX && pattern->detail;
}

/* How a condition bears on its parent. */
enum blob_relation {
    BLOB_ITSELF,
    BLOB_PIPED_FROM,
    BLOB_PIPED_INTO,
    BLOB_RUNS_OUTPUT_OF,
    BLOB_UNLESS, /* an exception, which is tried on the same command */
    BLOB_RELATION_COUNT,
};

/* One item of `when.command`. Those nested in it follow it, by relation. */
struct blob_condition {
    struct blob_range patterns; /* by field */
    uint32_t descendants;
    uint16_t relation; /* enum blob_relation */
    uint16_t needs;    /* what a command must do or have for it to hold */
};

/* That the command touches some path in the way of this field, from BLOB_PATHS to BLOB_DELETES. */
#define BLOB_NEEDS_EFFECT(field) (1U << ((field)-BLOB_PATHS))
/* That it runs some command's output. */
#define BLOB_NEEDS_CODE_SOURCE (1U << 4)

/* The `detail` of a condition's path glob tells how two of its components begin, as two numbers below 64. A path that
 * has no such components need not be compared with it. The low byte is for a component that a leading wildcard in
 * the path is not taken to stand for. */
#define BLOB_ANY_ONSET 63U

static inline uint32_t blob_onset(const char *component, size_t length)
{
    return ((uint8_t)component[0] * 11U + (length > 1 ? (uint8_t)component[1] : 0U)) % BLOB_ANY_ONSET;
}

/* What is looked up. Each kind has an index of its own. */
enum blob_subject {
    BLOB_SUBJECT_COMMAND,
    BLOB_SUBJECT_ASSIGNMENT,
    BLOB_SUBJECT_PATH,
    BLOB_SUBJECT_URL,
    BLOB_SUBJECT_DOMAIN,
    BLOB_SUBJECT_PROGRAM, /* this and the next lead to BLOB_COMMAND patterns */
    BLOB_SUBJECT_TOUCHED,
    BLOB_SUBJECT_BIN,
    BLOB_SUBJECT_PROJECT,
    BLOB_SUBJECT_EXPOSE,
    BLOB_SUBJECT_ENV,
    BLOB_SUBJECT_NETWORK,
    BLOB_SUBJECT_COUNT,
};

/* Where in a subject a trie's keys must stand. */
enum blob_trie {
    BLOB_HEAD,
    BLOB_TAIL,  /* keys are reversed */
    BLOB_INNER, /* anywhere; keys have at least BLOB_GRAM bytes, and the filter says where to try */
    BLOB_SHORT, /* anywhere; shorter keys */
    BLOB_TRIE_COUNT,
};

/* Leads from a subject to the few patterns that could match it, through one literal that each must contain. */
struct blob_index {
    uint32_t roots[BLOB_TRIE_COUNT];
    struct blob_range always; /* targets that have no such literal */
    uint32_t filter;          /* the first word of a set of 2^filter_bits bits */
    uint32_t filter_bits;
};

/* A node of a radix trie over folded bytes. It is reached by its key byte and then its label.
 * A root has none, so its label is a table: for each byte of a subject, 1 + the number of its child, or 0. */
struct blob_node {
    uint32_t label, first_child;
    struct blob_range targets;
    uint16_t label_length, child_count;
};

/* Tries ignore ASCII case and the kind of slash. The check of each candidate does not. */
static inline uint8_t blob_fold(uint8_t byte)
{
    return byte == '\\' ? '/' : (uint8_t)(byte | ((uint8_t)(byte - 'A') < 26 ? 0x20 : 0));
}

#define BLOB_ROOT_TABLE 256U
#define BLOB_GRAM 4U
#define BLOB_MIN_FILTER_BITS 6U
#define BLOB_MAX_FILTER_BITS 23U

/* The filter has a bit for the four bytes at offset 0 of each inner key, and for those at offset 1. So a scan need only
 * look at every second position. */
static inline uint32_t blob_gram_bit(uint32_t gram, uint32_t filter_bits)
{
    return ((gram | 0x20202020U) * 0x9e3779b1U) >> (32 - filter_bits);
}

#define BLOB_LONG_KEY 7U
#define BLOB_LOW_NIBBLES 6U
#define BLOB_HIGH_NIBBLES 3U
#define BLOB_END_BYTES 8U
#define BLOB_END_CLASSES 32U
#define BLOB_MAX_BLOOM_BITS 18U

/* A faster way than an index's filter to tell where its tries are worth walking, made for vector instructions. Like the
 * filter it never misses a key, and may let other text through. */
struct blob_sieve {
    /* A Bloom filter of 2^bloom_bits 32-bit words, from this place in BLOB_FILTERS on. With 0 bits there is no sieve.
     *
     * An inner key of BLOB_LONG_KEY bytes or more is entered by its six bytes at offset 0, and by those at offset 1. Of
     * the two grams in six bytes, each picks a word and has the other's bits set there. A head or tail key is entered
     * by its blob_end_hash. */
    uint32_t bloom, bloom_bits;
    uint32_t has_long_keys, has_lesser_keys; /* with neither it sifts only the ends, and the filter does the rest */
    /* The other inner keys and the short ones, or all if they are few, are shared among eight buckets. For each of
     * their first bytes and each value of a nibble, these have a bit for the buckets that it rules out. */
    uint8_t low_nibbles[BLOB_LOW_NIBBLES][16], high_nibbles[BLOB_HIGH_NIBBLES][16];
    /* For BLOB_HEAD and BLOB_TAIL, by the class of a key's first byte: the bits that the shortest lacks of
     * BLOB_END_BYTES. */
    uint8_t spare_end_bits[2][BLOB_END_CLASSES];
};

static inline bool blob_sieve_scans(const struct blob_sieve *sieve)
{
    return sieve->has_long_keys || sieve->has_lesser_keys;
}

static inline uint32_t blob_bloom_word(const void *bloom, uint32_t place)
{
    uint32_t word;
    memcpy(&word, (const char *)bloom + place * sizeof word, sizeof word);
    return word;
}

/* One bit in each byte, which the low three bits of that byte of the gram choose. */
static inline uint32_t blob_bloom_bits(uint32_t gram)
{
    return 1U << (gram & 7) | 0x100U << (gram >> 8 & 7) | 0x10000U << (gram >> 16 & 7) | 0x1000000U << (gram >> 24 & 7);
}

/* `bytes` are the first eight in the order of the trie. The top bits of the result pick a word. */
static inline uint64_t blob_end_hash(const struct blob_sieve *sieve, enum blob_trie trie, uint64_t bytes)
{
    unsigned spare_bits = sieve->spare_end_bits[trie][bytes % BLOB_END_CLASSES] % 64;
    return ((bytes | 0x2020202020202020U) & UINT64_MAX >> spare_bits) * 0x9e3779b97f4a7c15U;
}

/* The bits that it has in that word. */
static inline uint32_t blob_end_bits(uint64_t hash)
{
    return 1U << (hash >> 32 & 31) | 1U << (hash >> 40 & 31);
}

#define BLOB_CHECKSUM_FACTOR 0x9e3779b97f4a7c15U

static inline void blob_checksum_step(uint64_t lanes[static 4], const char *block)
{
    for (size_t i = 0; i < 4; i++) {
        uint64_t word;
        memcpy(&word, block + i * sizeof word, sizeof word);
        uint64_t mixed = (lanes[i] ^ word) * BLOB_CHECKSUM_FACTOR;
        lanes[i] = mixed << 29 | mixed >> 35;
    }
}

/* Finds damage, not forgery. Each step is a bijection of its lane, so a change within one word always shows. */
static inline uint64_t blob_checksum(const void *data, size_t size)
{
    uint64_t lanes[4] = {1, 2, 3, 4}, sum = size;
    size_t at = 0;

    for (; size - at >= sizeof lanes; at += sizeof lanes)
        blob_checksum_step(lanes, (const char *)data + at);
    if (at < size) {
        char last[sizeof lanes] = {0};
        blob_checksum_step(lanes, memcpy(last, (const char *)data + at, size - at));
    }
    for (size_t i = 0; i < 4; i++)
        sum = (sum ^ lanes[i]) * BLOB_CHECKSUM_FACTOR;
    return sum;
}

/* The checksum that the header of a blob of `size` bytes must hold. */
static inline uint64_t blob_seal(const void *blob, size_t size)
{
    const size_t skip = offsetof(struct blob_header, version);
    return blob_checksum((const char *)blob + skip, size - skip);
}

#endif
