import type { PackageDefinition } from '@grpc/proto-loader';
import descriptor from 'protobufjs/ext/descriptor';

interface Field {
  name: string;
  jsonName?: string;
  typeName?: string;
}
interface Message {
  name: string;
  field: Field[];
  nestedType: Message[];
  options?: { mapEntry?: boolean } | null;
}
interface File {
  name: string;
  package: string;
  dependency: string[];
  messageType: Message[];
}

const STRUCT = 'google/protobuf/struct.proto';
/** By package, since protobufjs makes one file of each. */
const FILES: Record<string, Pick<File, 'name' | 'dependency'>> = {
  'zombie.v1': { name: 'zombie/v1/ingress.proto', dependency: [STRUCT] },
  'grpc.health.v1': { name: 'grpc/health/v1/health.proto', dependency: [] },
  'google.protobuf': { name: STRUCT, dependency: [] },
};

function mendMessage({ field: fields, nestedType }: Message): void {
  for (const field of fields) {
    field.name = field.name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    field.jsonName = field.name.replace(/_(.)/g, (_pair, letter: string) => letter.toUpperCase());
    const entry = nestedType.find(({ name, options }) => options?.mapEntry && name === field.typeName);
    if (entry) field.typeName = entry.name = `${entry.name}Entry`;
  }
  nestedType.forEach(mendMessage);
}

function mendFile(bytes: Buffer): Buffer {
  const file = descriptor.FileDescriptorProto.decode(bytes) as unknown as File;
  file.messageType.forEach(mendMessage);
  return Buffer.from(descriptor.FileDescriptorProto.encode(Object.assign(file, FILES[file.package])).finish());
}

/**
 * The definition with descriptors as protoc writes them. Those of protobufjs have no imports, and misname files, map
 * entries and the fields of `Value`, so that clients such as grpcurl refuse them.
 */
export const forReflection = (definition: PackageDefinition): PackageDefinition =>
  Object.fromEntries(
    Object.entries(definition).map(([name, part]) => [
      name,
      Array.isArray(part.fileDescriptorProtos)
        ? { ...part, fileDescriptorProtos: part.fileDescriptorProtos.map(mendFile) }
        : part,
    ]),
  ) as PackageDefinition;
