/* Reads the streams that ../packer.h writes. */
/* exported unpack, unpackJson, Reader */

/** @param {string} text */
function fromBase64(text) {
    // Browsers before 2025 lack this, and the loop is several times slower.
    if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
    const binary = atob(text);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
    return bytes;
}

/**
 * @param {ParentNode} holder
 * @param {string} name of an element in it that holds gzip, in base64
 */
async function unpack(holder, name) {
    const packed = fromBase64(pick(holder, `[data-name="${name}"]`).textContent);
    const stream = new Response(packed).body ?? new ReadableStream();
    const unpacked = new Response(stream.pipeThrough(new DecompressionStream("gzip")));
    return new Uint8Array(await unpacked.arrayBuffer());
}

/**
 * @param {ParentNode} holder
 * @param {string} name
 */
async function unpackJson(holder, name) {
    return JSON.parse(new TextDecoder().decode(await unpack(holder, name)));
}

class Reader {
    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        this.bytes = bytes;
        this.at = 0;
    }

    more() {
        return this.at < this.bytes.length;
    }

    /** Seven bits a byte, lowest first, holding the number plus one: so -1, "unknown", fits. */
    number() {
        let value = -1;
        for (let scale = 1; ; scale *= 128) {
            const byte = this.bytes[this.at++];
            value += (byte & 127) * scale;
            if (!(byte & 128)) return value;
        }
    }

    /** @param {number} count */
    numbers(count) {
        const values = new Float64Array(count);
        for (let i = 0; i < count; i++) values[i] = this.number();
        return values;
    }
}
