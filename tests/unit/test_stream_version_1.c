/* Stored data must open for ever: never change these bytes, or what they mean. */
#include "support_stream.h"

static const char stream_hex[] =
    /* chunk 0 */
    "d3534e440100010000000000ea000000ea000000d26ae523"
    /* header */
    "0126010b736f6e646520302e312e30056c696e7578096d6f6e6f746f6e6963066c6974746c650164"
    /* event 0 */
    "050f00096370752d636c6f636b0101e807"
    /* event 1 */
    "050b01066379636c6573000000"
    /* property */
    "021208616e616c7973697308686f7473706f7473"
    /* notice */
    "1805046e6f7465"
    /* process */
    "0906014603617070"
    /* thread */
    "0b09010147046d61696e05"
    /* modules */
    "0715000003042f6170700102abcd01802080a004804000"
    "071103000008433a5c612e646c6c0401010000"
    /* mappings */
    "0d0a01008080800280408020"
    "0d0901038080c002802000"
    /* a whole snapshot with every kind of word */
    "0f23110114020303808080800e400210ed0104040020805a0105080301300a4006050f0301"
    /* a snapshot that keeps and drops, to the same end */
    "0f0e100109260f021400025008091001"
    /* chunk 1 */
    "d3534e440100000001000000980000009800000021fc308d"
    /* a wait: the same size, starting off the stack pointer */
    "11131001280207056675746578effd0258300f0000"
    /* a pause */
    "110700000a00030000"
    /* the kernel */
    "0903000000"
    "072001030007766d6c696e757800000001065f7374657874808080808080e0ffff01"
    "0d0f0001808080808080e0ffff01802000"
    /* a sample with values and cut chains */
    "0f112e010202014d00090208071f0103010401"
    /* a snapshot of 4-byte words */
    "0f161001020104808080800c0c0211730101010d02022101"
    /* count */
    "14078c0101f4032814"
    /* loss */
    "16048c010006"
    /* thread end */
    "1203019601"
    /* process end */
    "1c0101"
    /* chunk 2 */
    "d3534e4401000100020000004100000041000000c95086f6"
    /* header */
    "0127010b736f6e646520302e312e30056c696e7578096d6f6e6f746f6e6963066c6974746c6502a001"
    /* event 0 */
    "050f00096370752d636c6f636b0101e807"
    /* end */
    "1a05a001000103";

static const char meaning[] =
    "epoch 1 at 100\n"
    "property producer=sonde 0.1.0\n"
    "property os=linux\n"
    "property clock=monotonic\n"
    "property byte_order=little\n"
    "event 0 cpu-clock unit 1 flags 1 period 1000\n"
    "event 1 cycles unit 0 flags 0 period 0\n"
    "property analysis=hotspots\n"
    "notice note\n"
    "thread 1 tid 71 main from 5 in 1 pid 70 app\n"
    "module 0 /app kind 0 arch 3 id 'abcd' segment 1000,11000,2000\n"
    "module 3 C:\\a.dll kind 0 arch 0 id 'pe-01'\n"
    "sample at 110 thread 1 cpu 2 e0=1000 aarch64 filtered end 0 pc=400010@0+1010 r29=70000010 "
    "r30=2d000000400020 r31=70000000 stack 70000000+64 [0]=70000020 [8]=500030@3+30 "
    "[24]=500040@3+40 [32]=7000001d [48]=fffffffffffffffe\n"
    "sample at 105 thread 1 e0=1000 aarch64 filtered end 2 pc=400014@0+1014 r29=70000010 "
    "r30=2d000000400020 r31=6ffffff8 stack 6ffffff8+72 [0]=400050@0+1050 [8]=70000020 "
    "[32]=500040@3+40 [40]=7000001d\n"
    "interval at 125+7 kind 2 'futex' object beef thread 1 aarch64 unfiltered end 1 "
    "pc=400014@0+1014 r29=70000010 r30=2d000000400020 r31=70000010 stack 70000008+72 "
    "[16]=500040@3+40 [24]=7000001d\n"
    "interval at 130+3 kind 0 '' object 0\n"
    "module 1 vmlinux kind 3 arch 0 id '' anchor _stext=ffff800000000000\n"
    "sample at 131 thread 1 e1=77 e0=9 kernel ffff800000000008@1+8,fffffffffffffff0 "
    "user 500004@3+4 cut\n"
    "sample at 132 thread 1 e0=1000 armv7 unfiltered end 0 pc=400011@0+1011 r13=60000000 "
    "r14=500001@3+1 stack 60000000+12 [4]=60000008 [8]=400021@0+1021\n"
    "count at 140 e1=500 ran 20 of 40\n"
    "loss at 140 cause 0 count 6\n"
    "thread 1 ends at 150\n"
    "epoch 2 at 160\n"
    "property producer=sonde 0.1.0\n"
    "property os=linux\n"
    "property clock=monotonic\n"
    "property byte_order=little\n"
    "event 0 cpu-clock unit 1 flags 1 period 1000\n"
    "end at 160 reason 0 status 3\n";

TEST(a_version_1_stream_keeps_its_meaning)
{
    SCOPED(buffer) struct buffer stream = {0};
    buffer_hex(&stream, stream_hex);
    SCOPED(transcript) struct transcript transcript;
    transcript_open(&transcript);
    for (uint32_t sequence = 0; stream.size; sequence++) {
        struct chunk chunk;
        assert_int_equal(chunk_read(buffer_bytes(&stream), &chunk), CHUNK_WHOLE);
        assert_int_equal(chunk.channel, CHANNEL_SAMPLES);
        assert_int_equal(chunk.codec, CODEC_NONE);
        assert_int_equal(chunk.sequence, sequence);
        assert_no_error(
            decoder_feed(transcript.decoder, chunk.payload, chunk.flags & CHUNK_STARTS_EPOCH));
        buffer_consume(&stream, CHUNK_HEADER_SIZE + chunk.payload.size);
    }
    assert_string_equal(buffer_text(&transcript.text), meaning);
    assert_int_equal(decoder_totals(transcript.decoder)->malformed_records, 0);
}

RUN_TESTS(cmocka_unit_test(a_version_1_stream_keeps_its_meaning))
