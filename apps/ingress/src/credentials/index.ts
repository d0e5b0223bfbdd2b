import type { Feature } from '../feature';
import { CredentialsController } from './credentials.controller';

export const credentialsFeature: Feature = { controllers: [CredentialsController] };
