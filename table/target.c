#include "postgres.h"

#include <fcntl.h>

#include "catalog/pg_authid.h"
#include "common/hashfn.h"
#include "foreign/foreign.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/memutils.h"

#include "io/compress.h"
#include "parser/formula.h"
#include "table/access.h"
#include "table/target.h"

#define MAX_BLANK_LINES 100000
#define COMPRESSED_BLOCK_SIZE (1024 * 1024)

static const char *const suffixes[] = {".csv", ".csv.gz", ".csv.zst"};

static void refuse_if(bool refused, const CsvTable *table, const char *reason, const char *hint)
{
    if (refused)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("cannot write to foreign table \"%s\": %s", table->name, reason),
                hint ? errhint("%s", hint) : 0);
}

/* The server's owner can move its directory. Only `writable` on the server has that checked. */
static void check_server_owner(const CsvTable *table)
{
    ForeignServer *server = GetForeignServer(GetForeignTable(table->relid)->serverid);

    if (!csv_server_options(server->serverid).writable &&
        !has_privs_of_role(server->owner, ROLE_PG_WRITE_SERVER_FILES))
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("permission denied to write under the directory of server \"%s\"",
                       server->servername),
                errdetail("Its owner, who can change that directory, lacks privileges of the "
                          "\"pg_write_server_files\" role."),
                errhint("Set option \"writable\" on the server, or use an absolute filename."));
}

void csv_target_check(const CsvTable *table)
{
    const CsvOptions *options = &table->options;

    refuse_if(options->program, table, "it reads from a program", NULL);
    refuse_if(!options->writable, table, "it is read-only", "Set option \"writable\" to 'true'.");
    refuse_if(!csv_access_writable(options), table,
              "the server's option \"writable\" covers only relative filenames",
              "Set option \"writable\" on the table.");
    if (csv_access_root(options, options->filename))
        check_server_owner(table);
    refuse_if(options->skip_footer > 0, table,
              "option \"skip_footer\" would take the new rows for a footer", NULL);
    refuse_if(table->rules.count == 0, table, "none of its columns is a field", NULL);
    refuse_if(options->quote_all && options->quote && !*options->quote, table,
              "option \"quote_all\" needs a \"quote\"", NULL);
}

static void check_file(const CsvTarget *target)
{
    const char *path = target->path;
    int fd = target->exists
                 ? csv_access_open(target->root, path, O_WRONLY)
                 : csv_access_open(target->root, csv_path_parent(path), O_PATH | O_DIRECTORY);

    csv_access_close(fd);
    if (fd < 0)
        csv_access_fail("write file", target->table->options.filename);
    refuse_if(!target->exists && (csv_ends_with(path, ".gz") || csv_ends_with(path, ".zst") ||
                                  csv_ends_with(path, ".bz2")),
              target->table, "a single file cannot be compressed",
              "Name a directory, and set option \"compression\".");
}

static void locate(CsvTarget *target)
{
    const CsvTable *table = target->table;
    const char *name = table->options.filename;
    struct stat status;

    target->root = csv_access_root(&table->options, name);
    target->exists = csv_access_stat(target->root, name, &status) == 0;
    if (!target->exists && errno != ENOENT)
        csv_access_fail("write file", name);
    refuse_if(!target->exists && csv_glob_start(name), table, "its filename is a glob",
              "Name a file or a directory.");
    target->is_directory = target->exists ? S_ISDIR(status.st_mode) : csv_ends_with(name, "/");
    refuse_if(target->exists && !target->is_directory && !S_ISREG(status.st_mode), table,
              "its filename is not a regular file", NULL);
    target->path =
        target->is_directory ? csv_path_join(name, "") : csv_access_follow(target->root, name);
    target->real_path = csv_access_real_path(target->root, target->path);
    refuse_if(strcasestr(psprintf("%s/", target->real_path), "/" CSV_WORKSPACE "/"), table,
              "the name \"" CSV_WORKSPACE "\" is reserved", NULL);
    /* Where the path does not yet lead anywhere, the kernel cannot say that it stays inside. */
    refuse_if(!target->exists && target->is_directory &&
                  strstr(psprintf("/%s", target->path), "/../"),
              table, "a directory that is yet to be made cannot have \"..\" in its name", NULL);
    if (!target->is_directory)
        check_file(target);
}

/* Headers that are taken by position must all be alike, so new parts copy that of any other. */
static bool find_sibling(const CsvTarget *target, CsvFile *file)
{
    CsvWalk walk = {target->root, target->path, .sample = true};

    if (target->table->options.header != CSV_HEADER_TRUE)
        return false;
    csv_walk(&walk);
    for (int i = 0; i < list_length(walk.paths); i++) {
        *file = (CsvFile){list_nth(walk.paths, i)};
        if (!csv_staging_cleared(csv_access_real_path(target->root, file->path)) &&
            csv_file_committed(target->root, file) && file->state.size > 0)
            return true;
    }
    return false;
}

/* Finds the file whose form new rows must follow: the target's own, if that has rows to follow. */
static bool find_model(const CsvTarget *target, CsvSource *source, CsvFile *file, CsvShape *shape)
{
    const CsvStaged *staged = target->is_directory ? NULL : csv_staging_find(target->real_path);
    bool found;

    *file = (CsvFile){target->path};
    if (staged)
        *file = csv_staged_file(staged, target->path);
    if (target->is_directory)
        found = find_sibling(target, file);
    else
        found = staged ||
                (!csv_staging_cleared(target->real_path) && csv_file_committed(target->root, file));
    if (!found || file->state.size == 0)
        return false;
    *shape = csv_shape_read(source, file);
    return !target->is_directory || shape->by_position;
}

static void write_header(const CsvTarget *target, StringInfo out)
{
    const CsvTable *table = target->table;

    for (int slot = 0; slot < table->rules.count; slot++) {
        CsvSpan name = table->rules.names[slot];
        bool misleads;
        char *end;

        if (table->options.spreadsheet && csv_formula_needs_guard(name))
            name = csv_span_of(psprintf("%c%s", CSV_FORMULA_GUARD, name.data));
        misleads = slot == 0 && csv_quoter_misleads(&target->quoter, name);
        appendStringInfoString(out, slot > 0 ? target->shape.dialect.delimiter.bytes : "");
        enlargeStringInfo(out, (int) csv_quoter_room(name.size));
        end = csv_quoter_write(&target->quoter, name, misleads, out->data + out->len);
        refuse_if(!end, table, "a column's name cannot be written without quotes",
                  "Set column option \"field\".");
        out->len = (int) (end - out->data);
    }
    appendStringInfoString(out, target->shape.line_end);
}

static CsvSpan join(CsvSpan first, CsvSpan second)
{
    char *joined = palloc((size_t) first.size + second.size);

    if (first.size > 0)
        memcpy(joined, first.data, first.size);
    memcpy(joined + first.size, second.data, second.size);
    return (CsvSpan){joined, first.size + second.size};
}

static CsvSpan fresh_top(const CsvTarget *target)
{
    const CsvTable *table = target->table;
    StringInfoData top;

    refuse_if(table->options.bom && target->shape.mark.size == 0, table,
              "option \"bom\" is set, and its encoding has no byte-order mark", NULL);
    refuse_if(table->options.skip_lines > MAX_BLANK_LINES, table,
              "option \"skip_lines\" is too large for a new file", NULL);
    initStringInfo(&top);
    for (int i = 0; i < table->options.skip_lines; i++)
        appendStringInfoString(&top, target->shape.line_end);
    return (CsvSpan){top.data, top.len};
}

/* Returns the text above the model's rows. */
static CsvSpan settle_shape(CsvTarget *target, bool emptying)
{
    CsvSource *source = csv_source_create(target->table, target->root);
    CsvShape *shape = &target->shape;
    CsvFile *model = palloc(sizeof *model);
    CsvSpan top;

    if (!find_model(target, source, model, shape)) {
        csv_source_close(source);
        *shape = csv_shape_fresh(target->table);
        return fresh_top(target);
    }
    refuse_if(shape->compressed && !target->is_directory, target->table, "its file is compressed",
              "Name a directory, and set option \"compression\".");
    if (!emptying && !target->is_directory && !model->stored)
        (void) csv_shape_check_end(source, shape);
    top = csv_shape_top(source, shape);
    csv_source_close(source);
    /* A header will be needed to keep the first row from passing for one. */
    if (emptying && !shape->has_header)
        shape->lacks_header = target->table->options.header != CSV_HEADER_FALSE;
    return csv_shape_ends_line(shape, top) ? top : join(top, csv_span_of(shape->line_end));
}

CsvTarget *csv_target_open(const CsvTable *table, const CsvHolder *holder, bool emptying)
{
    CsvTarget *target = palloc0(sizeof *target);
    StringInfoData header;
    CsvSpan top;

    target->table = table;
    target->holder = holder;
    locate(target);
    target->site = csv_staging_site(
        target->root, target->is_directory ? target->path : csv_path_parent(target->path));
    if (emptying && target->is_directory)
        return target;
    top = settle_shape(target, emptying);
    csv_quoter_init(&target->quoter, &target->shape.dialect, table->options.quote_all);
    target->encoder = csv_encoder_create(&target->shape.encoding);
    initStringInfo(&header);
    if (target->shape.lacks_header)
        write_header(target, &header);
    target->top = join(target->shape.mark, csv_encoder_write(target->encoder, top));
    target->header = csv_encoder_write(target->encoder, (CsvSpan){header.data, header.len});
    target->top_text_size = top.size + header.len;
    return target;
}

static CsvCompression compression_of(const CsvTarget *target)
{
    return target->is_directory ? target->table->options.compression : CSV_COMPRESS_NONE;
}

static CsvSpan compress(CsvCompression compression, CsvSpan bytes)
{
    StringInfoData out;

    if (compression == CSV_COMPRESS_NONE)
        return bytes;
    initStringInfo(&out);
    for (uint32 at = 0; at < bytes.size; at += COMPRESSED_BLOCK_SIZE) {
        CsvSpan block = {bytes.data + at, Min(bytes.size - at, COMPRESSED_BLOCK_SIZE)};
        size_t size;

        CHECK_FOR_INTERRUPTS();
        enlargeStringInfo(&out, (int) csv_compress_room(block.size));
        size = compression == CSV_COMPRESS_GZIP ? csv_gzip_compress(block, out.data + out.len)
                                                : csv_zstd_compress(block, out.data + out.len);
        if (size == 0)
            ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory for compression"));
        out.len += (int) size;
    }
    return (CsvSpan){out.data, out.len};
}

static CsvStaged *add_staged(CsvTarget *target, CsvStagedKind kind, const char *path,
                             const char *key)
{
    SubTransactionId id = target->holder->made_in;
    CsvStaged *staged = csv_staging_add(target->site, kind, path, suffixes[compression_of(target)],
                                        key, target->table->options.filename, id);

    if (kind == CSV_STAGED_APPEND) {
        MemoryContext caller = MemoryContextSwitchTo(csv_staging_memory());

        staged->table = csv_table_lookup(target->table->relid);
        MemoryContextSwitchTo(caller);
    }
    staged->will_be_moved = kind != CSV_STAGED_APPEND || !target->exists;
    csv_staged_write(staged, compress(compression_of(target), join(target->top, target->header)),
                     id);
    staged->header_at = target->top.size;
    staged->rows_at = staged->size;
    return staged;
}

/* Statements share a part file only if they write it alike. */
static char *part_key(const CsvTarget *target, const char *partition)
{
    CsvSpan start = join(target->top, target->header);

    return psprintf("%u %d %s " UINT64_FORMAT " %s/%s", target->table->relid,
                    compression_of(target), target->shape.encoding.name,
                    hash_bytes_extended((const unsigned char *) start.data, (int) start.size, 0),
                    target->real_path, partition);
}

CsvStaged *csv_target_stage(CsvTarget *target, const char *partition)
{
    const char *key = target->is_directory ? part_key(target, partition) : target->real_path;
    CsvStaged *staged = csv_staging_find(key);

    if (staged)
        return staged;
    if (target->is_directory)
        return add_staged(target, CSV_STAGED_PART, partition, key);
    return add_staged(target, csv_staging_cleared(key) ? CSV_STAGED_REPLACE : CSV_STAGED_APPEND,
                      csv_path_name(target->path), key);
}

void csv_target_write(CsvTarget *target, CsvStaged *staged, CsvSpan text)
{
    refuse_if(!csv_staged_counts(staged), target->table, "it was truncated during the statement",
              NULL);
    csv_staged_write(staged,
                     compress(compression_of(target), csv_encoder_write(target->encoder, text)),
                     target->holder->made_in);
}

void csv_target_verify(const CsvTarget *target, const CsvStaged *staged)
{
    const CsvShape *meant = &target->shape;
    CsvSource *source = csv_source_create(target->table, target->root);
    CsvFile file = csv_staged_file(staged, target->table->options.filename);
    CsvShape found = csv_shape_read(source, &file);

    csv_source_close(source);
    refuse_if(found.top_size != target->top_text_size || found.mark.size != meant->mark.size ||
                  found.has_header != (meant->has_header || meant->lacks_header) ||
                  found.compressed != (compression_of(target) != CSV_COMPRESS_NONE) ||
                  strcmp(found.dialect.delimiter.bytes, meant->dialect.delimiter.bytes) != 0 ||
                  memcmp(found.fields, meant->fields, target->table->rules.count * sizeof(int32)) !=
                      0,
              target->table, "its first rows would be read back as a header, or skipped",
              "Set option \"header\", and check \"skip_lines\" against the file.");
}

void csv_target_truncate(CsvTarget *target)
{
    csv_staging_drop(target->real_path);
    if (target->is_directory)
        (void) csv_staging_add(target->site, CSV_STAGED_CLEAR, "", "", target->real_path,
                               target->table->options.filename, target->holder->made_in);
    else
        (void) add_staged(target, CSV_STAGED_REPLACE, csv_path_name(target->path),
                          target->real_path);
}
