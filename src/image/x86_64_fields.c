#include "image/x86_64_fields.h"

/* What follows each opcode, sixteen to a line:
 *   .  nothing          m  a ModRM operand           p  it is a prefix
 *   b  1 byte           B  ModRM and 1 byte          x  not valid, or not in user code
 *   w  2 bytes          z  2 or 4 bytes              Z  ModRM and 2 or 4 bytes
 *   v  2, 4 or 8 bytes  a  an 8-byte address         t  ModRM, and an immediate for `test` */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzpxmmmmbzpx"
                                     "mmmmbzpxmmmmbzpx"
                                     "pppppppppppppppp"
                                     "................"
                                     "xxxmppppzZbBxxxx"
                                     "bbbbbbbbbbbbbbbb"
                                     "BZxBmmmmmmmmmmmm"
                                     "..........x....."
                                     "aaaa....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZx.xxxbxx"
                                     "mmmmxxx.mmmmmmmm"
                                     "bbbbxxxxzzxbxxxx"
                                     "pxppx.tt......mm";
/* After 0x0f. */
static const char two_byte_forms[] = "mmmmx.xxxxxxxm.B"
                                     "mmmmmmmmmmmmmmmm"
                                     "xxxxxxxxmmmmmmmm"
                                     "x.x.xxxxxxxxxxxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mmmmmmmm"
                                     "zzzzzzzzzzzzzzzz"
                                     "mmmmmmmmmmmmmmmm"
                                     "xx.mBmxxxxxmBmmm"
                                     "mmmmmmmmmxBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmx";

static int64_t read_signed(struct cursor *cursor, size_t size)
{
    unsigned unused_bits = 64 - 8 * (unsigned)size;
    return size ? (int64_t)(cursor_number(cursor, size) << unused_bits) >> unused_bits : 0;
}

static void read_opcode(struct cursor *cursor, struct x86_64_fields *fields)
{
    uint8_t byte;
    while (one_byte_forms[byte = cursor_u8(cursor)] == 'p') {
        fields->has_short_operand |= byte == 0x66;
        fields->is_thread_local |= byte == 0x64;
        if (byte == 0xf2 || byte == 0xf3)
            fields->repeat_prefix = byte;
        fields->rex = (byte & 0xf0) == 0x40 ? byte : 0;
    }
    fields->is_vector = byte == 0xc5 || byte == 0xc4 || byte == 0x62; /* VEX and EVEX */
    if (fields->is_vector) {
        uint8_t first = cursor_u8(cursor);
        fields->map = byte == 0xc5 ? MAP_0F : first & 7;
        uint8_t implied_prefix = (byte == 0xc5 ? first : cursor_u8(cursor)) & 3;
        fields->repeat_prefix = (const uint8_t[]){0, 0, 0xf3, 0xf2}[implied_prefix];
        cursor_bytes(cursor, byte == 0x62);
        byte = cursor_u8(cursor);
    } else if (byte == 0x0f) {
        byte = cursor_u8(cursor);
        fields->map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
        if (fields->map != MAP_0F)
            byte = cursor_u8(cursor);
    }
    fields->opcode = byte;
}

static void read_modrm(struct cursor *cursor, struct x86_64_fields *fields)
{
    uint8_t byte = cursor_u8(cursor);
    unsigned mode = byte >> 6;
    unsigned base = byte & 7;
    fields->reg = (byte >> 3 & 7) | (fields->rex & REX_R ? 8 : 0);
    fields->is_memory = mode != 3;
    bool has_sib = fields->is_memory && base == RSP;
    bool has_index = false;
    if (has_sib) {
        uint8_t sib = cursor_u8(cursor);
        base = sib & 7;
        has_index = (sib >> 3 & 7) != RSP || (fields->rex & REX_X);
    }
    bool has_no_base = mode == 0 && base == RBP;
    fields->displacement_size = mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0;
    fields->displacement = read_signed(cursor, fields->displacement_size);
    if (has_no_base)
        fields->base = has_sib ? NO_REGISTER : RIP;
    else
        fields->base = has_index ? NO_REGISTER : base | (fields->rex & REX_B ? 8 : 0);
}

bool x86_64_read_fields(struct cursor *cursor, struct x86_64_fields *fields)
{
    *fields = (struct x86_64_fields){.reg = NO_REGISTER, .base = NO_REGISTER};
    read_opcode(cursor, fields);
    char form = fields->map == MAP_ONE_BYTE ? one_byte_forms[fields->opcode]
                : fields->map == MAP_0F     ? two_byte_forms[fields->opcode]
                                            : "mB"[fields->map == MAP_0F3A];
    if (strchr("mBZt", form))
        read_modrm(cursor, fields);
    if (form == 't' && (fields->reg & 7) < 2)
        form = "bz"[fields->opcode & 1];

    size_t size = 0;
    if (form == 'a' || (form == 'v' && (fields->rex & REX_W)))
        size = 8;
    else if (strchr("zZv", form))
        size = fields->has_short_operand && !(fields->rex & REX_W) ? 2 : 4;
    else if (strchr("bBw", form))
        size = form == 'w' ? 2 : 1;
    fields->immediate_size = (uint8_t)size;
    fields->immediate = read_signed(cursor, size);
    return form != 'x' && !cursor->failed;
}
