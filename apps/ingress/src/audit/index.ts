import type { Feature } from '../feature';
import { AuditController } from './audit.controller';

export const auditFeature: Feature = { controllers: [AuditController] };
