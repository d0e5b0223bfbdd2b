import { join } from 'node:path';
import { loadSync, type PackageDefinition, type ServiceDefinition } from '@grpc/proto-loader';
import { BadInput, limits, messageOf } from '@zombie/contracts';
import protobuf from 'protobufjs';
import { SERVICE } from './ingress.controller';

// The build puts the proto files beside the bundle.
const FILES = ['zombie/v1/ingress.proto', 'health/v1/health.proto'];

/** A request that cannot be decoded reaches its handler as an error, since the library would blame the server. */
function orRefusal(decode: (bytes: Buffer) => object): (bytes: Buffer) => object {
  return (bytes) => {
    try {
      return decode(bytes);
    } catch (error) {
      const fix = `Follow ingress.proto, and nest a payload no more than ${limits.payloadDepth} levels deep.`;
      return new BadInput(`The request cannot be decoded: ${messageOf(error)}. ${fix}`);
    }
  };
}

export function loadDefinition(): PackageDefinition {
  // A level of JSON is two of protobuf, whose own limit would refuse payloads that the other ways in take.
  const recursionLimit = 4 * limits.payloadDepth;
  for (const limited of [protobuf.util, protobuf.Reader]) Object.assign(limited, { recursionLimit });
  const definition = loadSync(FILES, { keepCase: true, includeDirs: [join(import.meta.dirname, 'proto')] });
  for (const method of Object.values(definition[SERVICE] as ServiceDefinition)) {
    method.requestDeserialize = orRefusal(method.requestDeserialize);
  }
  return definition;
}
