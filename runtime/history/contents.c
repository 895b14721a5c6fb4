#include "history/contents.h"

#include "base/cleanup.h"
#include "base/files.h"
#include "base/folder.h"
#include "base/stamp.h"

#include <limits.h>
#include <polrt_blob.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <zstd.h>

#ifdef __APPLE__
#include <sys/sysctl.h>
#else
#include <linux/fs.h>
#include <sys/ioctl.h>
#endif

#define MAGIC "polrt-t1"
#define CLONE "clone-"
#define CLONED UINT64_MAX

enum {
    CHUNK = 1 << 20, /* of a content, for one frame */
    LARGEST_FRAME = ZSTD_COMPRESSBOUND(CHUNK),
    MOST_RESERVED = 256 << 20, /* of the disk, for the user's own files and for the audit log */
};

struct header {
    char magic[8], boot[40];
    uint64_t epoch, pack_number, count, slots_sum, pack_size;
    int64_t pack_changed_ns;
    uint64_t synced_count; /* so many contents are known to have reached the disk */
    uint64_t checksum;
};

struct slot {
    struct hash hash;
    uint64_t offset, length; /* in the pack; the offset is CLONED for a clone */
};

struct contents {
    struct arena arena, slots_arena;
    const char *folder;
    uint64_t limit, size, free_space;
    int table, pack;
    struct header header; /* as it is on the disk */

    LIST(struct slot) slots;
    uint32_t *buckets, *marks; /* a bucket has a slot's number from 1 */
    size_t bucket_count;

    uint64_t written; /* of the pack; `waiting` bytes of `frames` come after that */
    size_t waiting;
    char *chunk, *frames;
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    char boot[40];
    bool cannot_clone, write_failed;
};

static void read_boot_id(char *id, size_t size)
{
#ifdef __APPLE__
    sysctlbyname("kern.bootsessionuuid", id, &size, NULL, 0);
#else
    AUTO_FD int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, id, size) < 0)
        id[0] = '\0';
#endif
}

static bool reflink(int from, int to)
{
#ifdef FICLONE
    return ioctl(to, FICLONE, from) == 0;
#else
    (void)from, (void)to;
    return false;
#endif
}

struct contents *contents_new(const char *folder, uint64_t limit)
{
    struct contents *contents = malloc_or_exit(sizeof *contents);
    *contents = (struct contents){.limit = limit, .table = -1, .pack = -1};
    contents->folder = arena_strdup(&contents->arena, folder);
    contents->chunk = malloc_or_exit(CHUNK);
    contents->frames = malloc_or_exit((size_t)2 * LARGEST_FRAME + sizeof(uint32_t));
    read_boot_id(contents->boot, sizeof contents->boot);
    if (sodium_init() < 0) /* it chooses the fastest code for this processor */
        arena_out_of_memory();
    return contents;
}

static void forget(struct contents *contents)
{
    cleanup_fd(&contents->table);
    cleanup_fd(&contents->pack);
    contents->table = contents->pack = -1;
    arena_free(&contents->slots_arena);
    memset(&contents->slots, 0, sizeof contents->slots);
    contents->bucket_count = contents->waiting = contents->size = 0;
    contents->header = (struct header){0};
}

void contents_free(struct contents *contents)
{
    forget(contents);
    ZSTD_freeCCtx(contents->compressor);
    ZSTD_freeDCtx(contents->decompressor);
    free(contents->marks);
    free(contents->chunk);
    free(contents->frames);
    arena_free(&contents->arena);
    free(contents);
}

/* ---- The table in memory ---- */

static uint32_t *bucket_of(const struct contents *contents, const struct hash *hash)
{
    uint64_t start;
    memcpy(&start, hash, sizeof start);
    for (;; start++) {
        uint32_t *bucket = &contents->buckets[start & (contents->bucket_count - 1)];
        if (!*bucket || memcmp(&contents->slots.items[*bucket - 1].hash, hash, sizeof *hash) == 0)
            return bucket;
    }
}

static const struct slot *find(const struct contents *contents, const struct hash *hash)
{
    uint32_t number = contents->bucket_count ? *bucket_of(contents, hash) : 0;
    return number ? &contents->slots.items[number - 1] : NULL;
}

/* Takes in the slots from `first` on. */
static void index_slots(struct contents *contents, size_t first)
{
    for (size_t i = first; i < contents->slots.count; i++)
        contents->size += contents->slots.items[i].length + sizeof(struct slot);
    if (2 * contents->slots.count > contents->bucket_count) {
        for (contents->bucket_count = 256; contents->bucket_count < 3 * contents->slots.count;)
            contents->bucket_count *= 2;
        contents->buckets = ARENA_NEW(&contents->slots_arena, uint32_t, contents->bucket_count);
        first = 0;
    }
    for (size_t i = first; i < contents->slots.count; i++)
        *bucket_of(contents, &contents->slots.items[i].hash) = (uint32_t)i + 1;
}

bool contents_has(const struct contents *contents, const struct hash *hash)
{
    return find(contents, hash) != NULL;
}

uint64_t contents_epoch(const struct contents *contents)
{
    return contents->header.epoch;
}

uint64_t contents_size(const struct contents *contents)
{
    return contents->size;
}

/* ---- The files ---- */

struct file_name {
    char path[PATH_MAX];
};

static struct file_name name_of(const struct contents *contents, const char *name, const char *ending)
{
    struct file_name file;
    snprintf(file.path, sizeof file.path, "%s/%s%s", contents->folder, name, ending);
    return file;
}

static struct file_name pack_name(const struct contents *contents, uint64_t number)
{
    return name_of(contents, "pack-", number & 1 ? "1" : "0");
}

static struct file_name clone_name(const struct contents *contents, const struct hash *hash)
{
    char hex[2 * sizeof *hash + 1];
    return name_of(contents, CLONE, sodium_bin2hex(hex, sizeof hex, hash->bytes, sizeof *hash));
}

static int open_own(struct file_name name, int flags)
{
    return open(name.path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC | flags, 0600);
}

static bool write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    for (ssize_t done; size; bytes = (const char *)bytes + done, size -= (size_t)done, offset += (uint64_t)done)
        if ((done = pwrite(fd, bytes, size, (off_t)offset)) < 0)
            return false;
    return true;
}

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    errno = EBADMSG;
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static uint64_t sum_of(const struct slot *slots, size_t first, size_t end)
{
    uint64_t sum = 0;
    for (size_t i = first; i < end; i++)
        sum += blob_checksum(&slots[i], sizeof *slots);
    return sum;
}

/* Adds the slots that `header` does not count yet, and then the header itself. */
static bool write_table(int table, int pack, struct header *header, const struct slot *slots, size_t count)
{
    struct stat status;
    size_t first = header->count;
    if (fstat(pack, &status) != 0 || (count > first && !write_at(table, slots + first, (count - first) * sizeof *slots,
                                                                 sizeof *header + first * sizeof *slots)))
        return false;
    header->slots_sum += sum_of(slots, first, count);
    header->count = count;
    header->pack_size = (uint64_t)status.st_size;
    header->pack_changed_ns = stamp_ctime(&status);
    header->checksum = blob_checksum(header, offsetof(struct header, checksum));
    return write_at(table, header, sizeof *header, 0);
}

static struct header new_header(const struct contents *contents, uint64_t pack_number)
{
    struct header header = {.pack_number = pack_number};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    memcpy(header.boot, contents->boot, sizeof header.boot);
    randombytes_buf(&header.epoch, sizeof header.epoch);
    return header;
}

/* ---- Reading ---- */

struct sink {
    int fd;
    struct arena *arena; /* or NULL */
    LIST(char) bytes;
};

/* The next piece of a content, in `chunk`. Returns its size, or -1. */
static ssize_t next_chunk(struct contents *contents, const struct slot *slot, int clone, uint64_t *at)
{
    if (clone >= 0) {
        ssize_t size = pread(clone, contents->chunk, CHUNK, (off_t)*at);
        *at += size > 0 ? (uint64_t)size : 0;
        return size > 0 ? size : -1;
    }
    uint32_t length;
    if (!contents->decompressor && !(contents->decompressor = ZSTD_createDCtx()))
        arena_out_of_memory();
    if (!read_at(contents->pack, &length, sizeof length, slot->offset + *at) || length > LARGEST_FRAME ||
        !read_at(contents->pack, contents->frames, length, slot->offset + *at + sizeof length))
        return -1;
    *at += sizeof length + length;
    size_t size = ZSTD_decompressDCtx(contents->decompressor, contents->chunk, CHUNK, contents->frames, length);
    return ZSTD_isError(size) ? -1 : (ssize_t)size;
}

static bool pour(struct contents *contents, const struct slot *slot, struct sink *sink)
{
    errno = EBADMSG;
    if (!slot || contents->waiting)
        return false;
    AUTO_FD int clone =
        slot->offset == CLONED ? open(clone_name(contents, &slot->hash).path, O_RDONLY | O_CLOEXEC) : -1;
    bool shared = clone >= 0 && sink->fd >= 0 && reflink(clone, sink->fd);
    crypto_generichash_state state;
    struct hash hash;

    crypto_generichash_init(&state, NULL, 0, sizeof hash);
    for (uint64_t at = 0; at < slot->length && (clone >= 0 || slot->offset != CLONED);) {
        errno = EBADMSG;
        ssize_t size = next_chunk(contents, slot, clone, &at);
        if (size < 0 || (sink->fd >= 0 && !shared && !file_write_all(sink->fd, contents->chunk, (size_t)size)))
            return false;
        crypto_generichash_update(&state, (const uint8_t *)contents->chunk, (size_t)size);
        if (sink->arena) {
            LIST_RESERVE(sink->arena, &sink->bytes, (size_t)size + 1);
            memcpy(sink->bytes.items + sink->bytes.count, contents->chunk, (size_t)size);
            sink->bytes.count += (size_t)size;
        }
    }
    crypto_generichash_final(&state, hash.bytes, sizeof hash);
    errno = EBADMSG;
    return memcmp(&hash, &slot->hash, sizeof hash) == 0;
}

bool contents_copy(struct contents *contents, const struct hash *hash, int fd)
{
    return pour(contents, find(contents, hash), &(struct sink){.fd = fd});
}

char *contents_read(struct contents *contents, struct arena *arena, const struct hash *hash, size_t *size)
{
    struct sink sink = {-1, .arena = arena};
    LIST_RESERVE(arena, &sink.bytes, 1);
    if (!pour(contents, find(contents, hash), &sink))
        return NULL;
    *size = sink.bytes.count;
    sink.bytes.items[*size] = '\0';
    return sink.bytes.items;
}

/* ---- Loading and repairing ---- */

/* Puts a table of these slots in place, and takes over `pack`, which they lie in. */
static bool replace_table(struct contents *contents, int pack, uint64_t pack_number, struct slot *slots, size_t count)
{
    struct header header = new_header(contents, pack_number);
    const struct file_name temporary = name_of(contents, "table", ".new");
    int table = open_own(temporary, O_TRUNC);

    header.synced_count = count;
    if (table < 0 || (count && fsync(pack) != 0) || !write_table(table, pack, &header, slots, count) ||
        (count && fsync(table) != 0) || rename(temporary.path, name_of(contents, "table", "").path) != 0) {
        cleanup_fd(&table);
        cleanup_fd(&pack);
        return false;
    }
    forget(contents);
    contents->table = table;
    contents->pack = pack;
    contents->header = header;
    contents->written = header.pack_size;
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(&contents->slots_arena, &contents->slots, slots[i]);
    index_slots(contents, 0);

    AUTO_FOLDER struct folder_reader folder = folder_open(AT_FDCWD, contents->folder, 0);
    if (count)
        fsync(folder.fd); /* so that the old pack does not go before the old table */
    unlink(pack_name(contents, pack_number + 1).path);
    while (folder_next(&folder)) {
        struct hash hash = {{0}};
        const char *hex = strncmp(folder.name, CLONE, strlen(CLONE)) == 0 ? folder.name + strlen(CLONE) : NULL;
        if (hex && (sodium_hex2bin(hash.bytes, sizeof hash, hex, strlen(hex), NULL, NULL, NULL) != 0 ||
                    !find(contents, &hash)))
            unlinkat(folder.fd, folder.name, 0);
    }
    return true;
}

/* Checks the contents from `first` on. */
static bool repair_from(struct contents *contents, size_t first)
{
    AUTO_ARENA struct arena arena = {0};
    LIST(struct slot) good = {0};
    uint64_t end = 0;

    for (size_t i = 0; i < contents->slots.count; i++) {
        const struct slot *slot = &contents->slots.items[i];
        bool sound = i < first || pour(contents, slot, &(struct sink){.fd = -1});
        if (!sound && errno == EIO) /* a bad sector fails again, and a network's hiccup may not */
            sound = pour(contents, slot, &(struct sink){.fd = -1});
        if (!sound) {
            if (errno != EBADMSG && errno != ENOENT && errno != EIO)
                return false;
            continue;
        }
        LIST_PUSH(&arena, &good, *slot);
        end = slot->offset != CLONED && slot->offset + slot->length > end ? slot->offset + slot->length : end;
    }
    int pack = ftruncate(contents->pack, (off_t)end) == 0 ? fcntl(contents->pack, F_DUPFD_CLOEXEC, 0) : -1;
    return pack >= 0 && replace_table(contents, pack, contents->header.pack_number, good.items, good.count);
}

bool contents_repair(struct contents *contents)
{
    return repair_from(contents, 0);
}

static bool clones_are_whole(const struct contents *contents, size_t first)
{
    for (size_t i = first; i < contents->slots.count; i++) {
        const struct slot *slot = &contents->slots.items[i];
        if (slot->offset == CLONED && stamp_of(clone_name(contents, &slot->hash).path).size != slot->length)
            return false;
    }
    return true;
}

static bool load(struct contents *contents)
{
    struct stat table, pack;
    struct header header = {0};
    if (contents->table >= 0 &&
        (fstat(contents->table, &table) != 0 || !table.st_nlink || fstat(contents->pack, &pack) != 0 || !pack.st_nlink))
        forget(contents);
    if (contents->table < 0 && (contents->table = open_own(name_of(contents, "table", ""), 0)) < 0)
        return false;
    if (fstat(contents->table, &table) != 0 || pread(contents->table, &header, sizeof header, 0) < 0)
        return false;

    size_t present =
        (size_t)table.st_size > sizeof header ? ((size_t)table.st_size - sizeof header) / sizeof(struct slot) : 0;
    size_t first = contents->slots.count;
    bool sound = memcmp(header.magic, MAGIC, sizeof header.magic) == 0 && header.count <= present &&
                 header.checksum == blob_checksum(&header, offsetof(struct header, checksum)) && header.count >= first;
    if (!sound) {
        header = (struct header){.count = present > first ? present : first};
        header.pack_number = stamp_of(pack_name(contents, 1).path).size > stamp_of(pack_name(contents, 0).path).size;
    }
    if (contents->pack < 0 && (contents->pack = open_own(pack_name(contents, header.pack_number), 0)) < 0)
        return false;

    size_t more = header.count - first;
    LIST_RESERVE(&contents->slots_arena, &contents->slots, more);
    if (fstat(contents->pack, &pack) != 0 ||
        (more && !read_at(contents->table, contents->slots.items + first, more * sizeof(struct slot),
                          sizeof header + first * sizeof(struct slot))))
        return false;
    contents->slots.count = header.count;
    index_slots(contents, first);
    sound = sound &&
            header.slots_sum == contents->header.slots_sum + sum_of(contents->slots.items, first, header.count) &&
            header.pack_size == (uint64_t)pack.st_size && header.pack_changed_ns == stamp_ctime(&pack) &&
            clones_are_whole(contents, first);
    contents->header = header;
    contents->written = header.pack_size;
    if (sound && memcmp(header.boot, contents->boot, sizeof header.boot) == 0)
        return true;
    return repair_from(contents, sound ? header.synced_count : 0);
}

bool contents_load(struct contents *contents)
{
    contents->free_space = 0;
    contents->write_failed = false;
    if (load(contents))
        return true;
    forget(contents);
    return false;
}

/* ---- Adding ---- */

static bool take_room(struct contents *contents, uint64_t taken, uint64_t size)
{
    struct statvfs disk;
    errno = EDQUOT;
    if (contents->size + taken + size > contents->limit)
        return false;
    if (contents->free_space < size && fstatvfs(contents->pack, &disk) == 0) {
        uint64_t reserved = (uint64_t)disk.f_blocks * disk.f_frsize / 16;
        uint64_t free_space = disk.f_blocks ? (uint64_t)disk.f_bavail * disk.f_frsize : UINT64_MAX;
        reserved = (reserved < MOST_RESERVED ? reserved : MOST_RESERVED) + contents->waiting;
        contents->free_space = free_space > reserved ? free_space - reserved : 0;
    }
    errno = ENOSPC;
    if (contents->free_space < size || contents->write_failed)
        return false;
    contents->free_space -= size;
    return true;
}

static bool flush(struct contents *contents)
{
    contents->write_failed |= !write_at(contents->pack, contents->frames, contents->waiting, contents->written);
    contents->written += contents->waiting;
    contents->waiting = 0;
    errno = contents->write_failed ? ENOSPC : errno;
    return !contents->write_failed;
}

static bool add_frame(struct contents *contents, struct slot *slot, const void *bytes, size_t size)
{
    if (!contents->compressor && !(contents->compressor = ZSTD_createCCtx()))
        arena_out_of_memory();
    if (contents->waiting > LARGEST_FRAME && !flush(contents))
        return false;
    char *frame = contents->frames + contents->waiting;
    size_t length = ZSTD_compressCCtx(contents->compressor, frame + sizeof(uint32_t), LARGEST_FRAME, bytes, size, 1);
    if (ZSTD_isError(length))
        arena_out_of_memory();
    if (!take_room(contents, slot->length, sizeof(uint32_t) + length))
        return false;
    memcpy(frame, &(uint32_t){(uint32_t)length}, sizeof(uint32_t));
    contents->waiting += sizeof(uint32_t) + length;
    slot->length += sizeof(uint32_t) + length;
    return true;
}

/* Enters the slot, or takes its frames back if it is not `whole` or is there already. */
static bool conclude(struct contents *contents, const struct slot *slot, bool whole)
{
    int cause = errno;
    if (whole && !find(contents, &slot->hash)) {
        LIST_PUSH(&contents->slots_arena, &contents->slots, *slot);
        index_slots(contents, contents->slots.count - 1);
    } else if (slot->offset >= contents->written) {
        contents->waiting = slot->offset - contents->written;
    } else {
        contents->write_failed |= ftruncate(contents->pack, (off_t)slot->offset) != 0;
        contents->written = slot->offset;
        contents->waiting = 0;
    }
    errno = cause;
    return whole;
}

bool contents_add_bytes(struct contents *contents, const void *bytes, size_t size, struct hash *hash)
{
    crypto_generichash(hash->bytes, sizeof *hash, bytes, size, NULL, 0);
    struct slot slot = {*hash, .offset = contents->written + contents->waiting};
    bool whole = true;
    if (find(contents, hash))
        return true;
    for (size_t at = 0; whole && at < size; at += CHUNK)
        whole = add_frame(contents, &slot, (const char *)bytes + at, size - at < CHUNK ? size - at : CHUNK);
    return conclude(contents, &slot, whole);
}

/* Hashes the file, and with a slot adds it to the pack as well. */
static bool stream(struct contents *contents, int fd, uint64_t *size, struct hash *hash, struct slot *slot)
{
    crypto_generichash_state state;
    uint64_t at = 0;
    crypto_generichash_init(&state, NULL, 0, sizeof *hash);
    for (ssize_t got; (got = pread(fd, contents->chunk, CHUNK, (off_t)at)) != 0; at += (uint64_t)got) {
        errno = got < 0 ? errno : EFBIG;
        if (got < 0 || at > 2 * *size + CHUNK || (slot && !add_frame(contents, slot, contents->chunk, (size_t)got)))
            return false;
        crypto_generichash_update(&state, (const uint8_t *)contents->chunk, (size_t)got);
    }
    crypto_generichash_final(&state, hash->bytes, sizeof *hash);
    *size = at;
    return true;
}

/* The clone is what gets hashed, since it cannot change meanwhile. */
static bool add_clone(struct contents *contents, int fd, uint64_t *size, struct hash *hash)
{
    const struct file_name temporary = name_of(contents, CLONE, "new");
    AUTO_FD int clone = open_own(temporary, O_TRUNC);
    contents->cannot_clone = clone < 0 || !reflink(fd, clone);
    bool whole = !contents->cannot_clone && stream(contents, clone, size, hash, NULL);
    if (whole && !find(contents, hash))
        whole = contents->size + *size <= contents->limit &&
                rename(temporary.path, clone_name(contents, hash).path) == 0 &&
                conclude(contents, &(struct slot){*hash, CLONED, *size}, true);
    unlink(temporary.path);
    return whole;
}

bool contents_add_file(struct contents *contents, int fd, uint64_t *size, struct hash *hash)
{
    ssize_t got = *size < CHUNK ? pread(fd, contents->chunk, CHUNK, 0) : CHUNK;
    if (got < 0)
        return false;
    if (got < CHUNK && (uint64_t)got == *size)
        return contents_add_bytes(contents, contents->chunk, *size, hash);
    if (got == CHUNK && !contents->cannot_clone && add_clone(contents, fd, size, hash))
        return true;

    struct slot slot = {.offset = contents->written + contents->waiting};
    bool whole = stream(contents, fd, size, &slot.hash, &slot);
    *hash = slot.hash;
    return conclude(contents, &slot, whole);
}

bool contents_commit(struct contents *contents)
{
    struct header header = contents->header;
    struct stat pack;
    if (!contents->write_failed && contents->slots.count == header.count && fstat(contents->pack, &pack) == 0 &&
        stamp_ctime(&pack) == header.pack_changed_ns)
        return true;
    if (flush(contents) &&
        write_table(contents->table, contents->pack, &header, contents->slots.items, contents->slots.count)) {
        contents->header = header;
        return true;
    }
    int cause = errno;
    header = contents->header;
    if (ftruncate(contents->pack, (off_t)header.pack_size) == 0)
        write_table(contents->table, contents->pack, &header, NULL, header.count);
    forget(contents);
    errno = cause;
    return false;
}

bool contents_sync(struct contents *contents)
{
    for (size_t i = contents->header.synced_count; i < contents->slots.count; i++) {
        const struct slot *slot = &contents->slots.items[i];
        AUTO_FD int clone =
            slot->offset == CLONED ? open(clone_name(contents, &slot->hash).path, O_RDONLY | O_CLOEXEC) : -1;
        if (clone >= 0 && fsync(clone) != 0)
            return false;
    }
    return fsync(contents->pack) == 0 && fsync(contents->table) == 0;
}

/* ---- Dropping ---- */

void contents_clear_marks(struct contents *contents)
{
    free(contents->marks);
    contents->marks = malloc_or_exit((contents->slots.count + 1) * sizeof *contents->marks);
    memset(contents->marks, 0, (contents->slots.count + 1) * sizeof *contents->marks);
}

uint64_t contents_mark(struct contents *contents, const struct hash *hash, uint32_t round)
{
    const struct slot *slot = find(contents, hash);
    if (!slot || contents->marks[slot - contents->slots.items])
        return 0;
    contents->marks[slot - contents->slots.items] = round;
    return slot->length + sizeof *slot;
}

bool contents_sweep(struct contents *contents, uint32_t last_round)
{
    AUTO_ARENA struct arena arena = {0};
    LIST(struct slot) kept = {0};
    uint64_t kept_size = 0, end = 0;
    for (size_t i = 0; i < contents->slots.count; i++) {
        if (contents->marks[i] && contents->marks[i] <= last_round) {
            LIST_PUSH(&arena, &kept, contents->slots.items[i]);
            kept_size += contents->slots.items[i].length + sizeof(struct slot);
        }
    }
    if (contents->size - kept_size <= contents->size / 32)
        return true;

    uint64_t number = contents->header.pack_number + 1;
    int pack = open_own(pack_name(contents, number), O_TRUNC);
    bool copied = pack >= 0;
    for (size_t i = 0; copied && i < kept.count; i++) {
        struct slot *slot = &kept.items[i];
        if (slot->offset == CLONED)
            continue;
        for (uint64_t at = 0; copied && at < slot->length; at += CHUNK) {
            size_t size = slot->length - at < CHUNK ? slot->length - at : CHUNK;
            copied = read_at(contents->pack, contents->chunk, size, slot->offset + at) &&
                     write_at(pack, contents->chunk, size, end + at);
        }
        slot->offset = end;
        end += slot->length;
    }
    if (!copied)
        cleanup_fd(&pack);
    if (copied && replace_table(contents, pack, number, kept.items, kept.count))
        return true;
    int cause = errno;
    unlink(pack_name(contents, number).path);
    errno = cause;
    return false;
}
